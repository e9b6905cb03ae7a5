package dev.berth.jvm.internal.pool;

import dev.berth.ClusterException;
import dev.berth.jvm.internal.wire.Outcome;
import java.io.IOException;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;

/**
 * A task of a pool, and its future. Like any {@code FutureTask} it completes once, and {@link #run}
 * runs it in this JVM, which is what the caller of {@code shutdownNow} may do with it.
 */
final class PoolTask<T extends @Nullable Object> extends FutureTask<T> {
  private static final long SLICE_NANOS = TimeUnit.SECONDS.toNanos(1);

  final long id;
  final PoolCode code;
  private final Dispatcher dispatcher;
  private final List<ClassLoader> loaders;
  private final @Nullable Callable<T> fixedResult;
  private volatile @Nullable SharedBytes bytes;
  private volatile @Nullable Runnable whenDone;

  // The dispatcher's lock guards these.
  long sentNanos;
  int lostRuns;
  int size;

  /**
   * @param here runs the task in this JVM
   * @param fixedResult gives the future's value in place of the task's, as for a {@code Runnable}
   */
  PoolTask(
      long id,
      Dispatcher dispatcher,
      PoolCode code,
      SharedBytes bytes,
      List<ClassLoader> loaders,
      Callable<T> here,
      @Nullable Callable<T> fixedResult) {
    super(here);
    this.id = id;
    this.dispatcher = dispatcher;
    this.code = code;
    this.bytes = bytes;
    this.size = bytes.length();
    this.loaders = loaders;
    this.fixedResult = fixedResult;
  }

  /** Returns nothing once the future is done. */
  byte @Nullable [] bytes() {
    SharedBytes kept = bytes;
    return kept == null ? null : kept.toBytes();
  }

  boolean belongsTo(Dispatcher other) {
    return dispatcher == other;
  }

  /** Sets what follows the task. Call it before the task is dispatched. */
  void whenDone(Runnable action) {
    whenDone = action;
  }

  @SuppressWarnings({"unchecked", "NullAway"}) // It is the value of this very task.
  void complete(byte[] outcome, long maxResult) {
    if (isDone()) {
      return;
    }
    try {
      Object value = Outcome.read(outcome, loaders, maxResult);
      set(fixedResult == null ? (T) value : fixedResult.call());
    } catch (ExecutionException e) {
      fail(Objects.requireNonNull(e.getCause()));
    } catch (IOException e) {
      fail(new ClusterException(e.getMessage(), e));
    } catch (Exception | Error e) {
      fail(e);
    }
  }

  void fail(Throwable cause) {
    setException(cause);
  }

  @Override
  protected void done() {
    bytes = null;
    Runnable action = whenDone;
    if (action != null) {
      whenDone = null;
      action.run();
    }
  }

  @Override
  public boolean cancel(boolean mayInterruptIfRunning) {
    boolean cancelled = super.cancel(mayInterruptIfRunning);
    if (cancelled) {
      dispatcher.cancel(this, mayInterruptIfRunning);
    }
    return cancelled;
  }

  @Override
  public T get() throws InterruptedException, ExecutionException {
    try {
      return get(Long.MAX_VALUE, TimeUnit.NANOSECONDS);
    } catch (TimeoutException afterCenturies) {
      throw new IllegalStateException(afterCenturies);
    }
  }

  @Override
  public T get(long timeout, TimeUnit unit)
      throws InterruptedException, ExecutionException, TimeoutException {
    long start = System.nanoTime();
    long whole = Math.max(0, unit.toNanos(timeout));
    while (true) {
      if (whole > 0 && !isDone()) {
        dispatcher.login().promptIfNeeded();
      }
      long left = whole - (System.nanoTime() - start);
      try {
        return super.get(Math.min(left, SLICE_NANOS), TimeUnit.NANOSECONDS);
      } catch (TimeoutException e) {
        if (left <= SLICE_NANOS) {
          throw new TimeoutException(this + ". It goes on; the pool has " + dispatcher + ".");
        }
      }
    }
  }

  @Override
  public String toString() {
    return "Task " + id + (isCancelled() ? ": cancelled" : isDone() ? ": done" : ": not done");
  }
}
