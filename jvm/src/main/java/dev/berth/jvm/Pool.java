package dev.berth.jvm;

import java.util.concurrent.ExecutorService;
import java.util.concurrent.Future;
import org.jspecify.annotations.Nullable;

/**
 * An executor whose tasks run in allocations, each task with one CPU or one GPU. It asks for
 * allocations as tasks wait, and gives them back when they are idle. Thread-safe.
 *
 * <p>A task whose allocation is lost runs again, up to five times in all, so it must be safe to
 * repeat. Tasks must be serializable: every method that takes one throws {@link
 * IllegalArgumentException} if it is not. What they print goes to this program's {@code System.out}
 * and {@code System.err}.
 */
public interface Pool extends ExecutorService, AutoCloseable {
  /**
   * Submits a task, with a copy of the values that it captures. The first call blocks until the
   * program's classes are on the cluster.
   */
  <T extends @Nullable Object> Future<T> submit(Task<T> task);

  /**
   * Waits for the tasks that were submitted, and gives the allocations back. If the thread is
   * interrupted, it cancels the tasks instead.
   */
  @Override
  void close();
}
