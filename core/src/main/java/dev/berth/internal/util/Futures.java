package dev.berth.internal.util;

import java.util.concurrent.CompletableFuture;

/**
 * Completes the futures that users hold. A continuation may block, so it runs on a pooled thread.
 * The future is done by the time that {@link #complete} or {@link #fail} returns.
 */
public final class Futures {
  private Futures() {}

  public static <T> void complete(CompletableFuture<T> future, T value) {
    handOver(future, () -> future.complete(value));
  }

  public static void fail(CompletableFuture<?> future, Throwable why) {
    handOver(future, () -> future.completeExceptionally(why));
  }

  /**
   * Returns a future that completes with {@code value} when {@code source} does, or fails with it.
   * Cancelling it has no effect on the source.
   */
  public static <T> CompletableFuture<T> withValue(CompletableFuture<?> source, T value) {
    CompletableFuture<T> copy = new CompletableFuture<>();
    CompletableFuture<?> unused =
        source.whenComplete(
            (done, error) -> {
              if (error == null) {
                complete(copy, value);
              } else {
                fail(copy, error);
              }
            });
    return copy;
  }

  @SuppressWarnings("ThreadPriorityCheck")
  private static void handOver(CompletableFuture<?> future, Runnable completion) {
    if (!future.isDone()) {
      Threads.execute(completion);
    }
    // This spins because a thread that waits in get() or join() may be made to run continuations.
    while (!future.isDone()) {
      Thread.yield();
    }
  }
}
