package dev.berth.jvm;

import dev.berth.Job;
import java.util.concurrent.Future;
import org.jspecify.annotations.Nullable;

/**
 * A task that runs as a batch job. It outlives this program: {@link Jvm#call} finds it again.
 * Thread-safe.
 *
 * <p>The cause of an {@code ExecutionException} from {@code get} is what the task threw, or a
 * {@link dev.berth.ClusterException} if the job ended in another way or its result cannot be read.
 * Where only the wait fails, as in {@link Job#await()}, {@code get} throws that exception itself
 * and may be called again.
 */
public interface Call<T extends @Nullable Object> extends Future<T> {
  /** Returns the job's id. */
  String id();

  /** Returns the job, whose log is the task's output. */
  Job job();

  /**
   * Cancels the job. Returns false if {@link Job#state()} says that it has ended, or that it runs
   * and {@code mayInterruptIfRunning} is false.
   */
  @Override
  boolean cancel(boolean mayInterruptIfRunning);
}
