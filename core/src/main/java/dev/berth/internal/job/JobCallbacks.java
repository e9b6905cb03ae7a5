package dev.berth.internal.job;

import dev.berth.ClusterException;
import dev.berth.internal.util.Clock;
import dev.berth.internal.util.Deadline;
import dev.berth.internal.util.Poller;
import dev.berth.internal.util.Threads;
import java.time.Duration;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Completes users' futures, and fails those that wait in vain or are left when it is closed. A
 * future's continuations may block, so they get a thread that nothing else waits for.
 */
@SuppressWarnings("CollectionUndefinedEquality") // The map goes by identity.
final class JobCallbacks {
  private static final Duration BETWEEN_CHECKS = Duration.ofSeconds(1);

  private final Executor readers = Threads.limited("results", 4);
  private final Poller poller;
  private final Map<CompletableFuture<?>, Runnable> checks =
      Collections.synchronizedMap(new IdentityHashMap<>());
  private volatile @Nullable ClusterException closed;

  JobCallbacks(Clock clock) {
    this.poller = new Poller(clock, "exits", this::checkAll);
  }

  /**
   * Returns a future of {@code value}, which is read after {@code event}.
   *
   * @param check throws if the event will never come
   */
  <T> CompletableFuture<T> after(CompletableFuture<?> event, Runnable check, Supplier<T> value) {
    CompletableFuture<T> result = new CompletableFuture<>();
    checks.put(result, check);
    CompletableFuture<?> unused = result.whenComplete((done, error) -> checks.remove(result));
    CompletableFuture<?> unusedToo =
        event
            .thenApplyAsync(ignored -> value.get(), readers)
            .whenCompleteAsync(
                (done, error) -> {
                  if (error == null) {
                    result.complete(done);
                  } else {
                    result.completeExceptionally(error);
                  }
                },
                Threads::execute);
    ClusterException why = closed;
    if (why != null) {
      result.completeExceptionally(why);
    }
    poller.stepWithin(BETWEEN_CHECKS);
    return result;
  }

  private Duration checkAll() {
    for (CompletableFuture<?> result : open()) {
      try {
        checks.getOrDefault(result, () -> {}).run();
      } catch (ClusterException e) {
        fail(result, e);
      }
    }
    return checks.isEmpty() ? Deadline.FOREVER : BETWEEN_CHECKS;
  }

  void close(ClusterException why) {
    closed = why;
    poller.close();
    open().forEach(result -> fail(result, why));
  }

  private List<CompletableFuture<?>> open() {
    return List.copyOf(checks.keySet());
  }

  @SuppressWarnings("ThreadPriorityCheck")
  private static void fail(CompletableFuture<?> result, ClusterException why) {
    Threads.execute(() -> result.completeExceptionally(why));
    // A thread that waits in get() or join() may be made to run the continuations.
    while (!result.isDone()) {
      Thread.yield();
    }
  }
}
