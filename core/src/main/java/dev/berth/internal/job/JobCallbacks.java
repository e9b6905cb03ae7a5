package dev.berth.internal.job;

import dev.berth.ClusterException;
import dev.berth.JobResult;
import dev.berth.JobState;
import dev.berth.internal.cluster.ClusterContext;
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
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Calls users' listeners and completes their futures. It fails a future that waits in vain, or is
 * left when the cluster closes. A continuation may block, so it gets a thread of its own.
 */
@SuppressWarnings("CollectionUndefinedEquality") // The map goes by identity.
public final class JobCallbacks {
  private static final Logger LOG = LoggerFactory.getLogger(JobCallbacks.class);
  private static final Duration BETWEEN_CHECKS = Duration.ofSeconds(1);

  private final Executor listeners = Threads.limited("listeners", 1);
  private final Executor readers = Threads.limited("results", 4);
  private final Poller poller;
  private final Map<CompletableFuture<?>, Runnable> checks =
      Collections.synchronizedMap(new IdentityHashMap<>());
  private final CompletableFuture<ClusterException> closed;

  public JobCallbacks(ClusterContext cluster) {
    this.closed = cluster.closed();
    this.poller = cluster.poller("exits", this::checkAll);
  }

  void onStateChange(JobTracker job, Consumer<JobState> listener) {
    AtomicReference<@Nullable JobState> told = new AtomicReference<>();
    job.observe(
        () -> {
          JobState now = job.state();
          if (told.getAndSet(now) != now) {
            listeners.execute(() -> tell(job, listener, now));
          }
        });
  }

  private static void tell(JobTracker job, Consumer<JobState> listener, JobState state) {
    try {
      listener.accept(state);
    } catch (RuntimeException e) {
      LOG.warn("A state listener of {} failed", job.id(), e);
    }
  }

  /** Returns a future of the job's result. {@code check} throws if the job will never end. */
  CompletableFuture<JobResult> onExit(JobTracker job, Runnable check, Supplier<JobResult> read) {
    CompletableFuture<JobResult> result = new CompletableFuture<>();
    checks.put(result, check);
    CompletableFuture<?> unused = result.whenComplete((done, error) -> checks.remove(result));
    job.observe(() -> job.ending().ifPresent(ending -> complete(result, read)));
    if (closed.isDone()) {
      result.completeExceptionally(closed.join());
    }
    poller.stepWithin(BETWEEN_CHECKS);
    return result;
  }

  private void complete(CompletableFuture<JobResult> result, Supplier<JobResult> read) {
    CompletableFuture<?> unused =
        CompletableFuture.supplyAsync(read, readers)
            .handleAsync(
                (value, error) ->
                    error == null ? result.complete(value) : result.completeExceptionally(error),
                Threads::execute);
  }

  private Duration checkAll() {
    for (CompletableFuture<?> result : List.copyOf(checks.keySet())) {
      try {
        checks.getOrDefault(result, () -> {}).run();
      } catch (ClusterException e) {
        fail(result, e);
      }
    }
    return checks.isEmpty() ? Deadline.FOREVER : BETWEEN_CHECKS;
  }

  /** Fails the futures that are left, once the cluster has closed. */
  public void failAll(ClusterException why) {
    List.copyOf(checks.keySet()).forEach(result -> fail(result, why));
  }

  @SuppressWarnings("ThreadPriorityCheck")
  private static void fail(CompletableFuture<?> result, ClusterException why) {
    Threads.execute(() -> result.completeExceptionally(why));
    // This spins because a thread that waits in get() or join() may be made to run continuations.
    while (!result.isDone()) {
      Thread.yield();
    }
  }
}
