package dev.berth.internal.job;

import dev.berth.ClusterException;
import dev.berth.JobState;
import dev.berth.internal.cluster.ClusterContext;
import dev.berth.internal.transport.BackgroundCalls;
import dev.berth.internal.util.Deadline;
import dev.berth.internal.util.Futures;
import dev.berth.internal.util.Poller;
import dev.berth.internal.util.SerialCalls;
import dev.berth.internal.util.Signal;
import dev.berth.internal.util.Threads;
import java.time.Duration;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Calls users' state listeners, and completes their futures of jobs, sweeps and allocations. It
 * fails a future that waits in vain, or is left when the cluster closes.
 */
@SuppressWarnings("CollectionUndefinedEquality") // The map goes by identity.
public final class JobCallbacks {
  private static final Duration BETWEEN_CHECKS = Duration.ofSeconds(1);

  /**
   * What a future waits for. It is the counterpart of {@link Wait#until}, with no thread.
   *
   * @param isDue runs after each of the {@code changes}, perhaps under a lock, and does no I/O
   * @param check runs once a second, does no I/O, and throws if waiting cannot help
   * @param read runs once it is due, and returns the value, or nothing if the wait must go on
   */
  public record Goal<T>(
      Signal changes, BooleanSupplier isDue, Runnable check, Supplier<Optional<T>> read) {}

  private final ClusterContext cluster;
  private final SerialCalls listeners = new SerialCalls();
  private final Executor readers = Threads.limited("results", 4);
  private final Poller poller;
  private final Map<CompletableFuture<?>, Runnable> checks =
      Collections.synchronizedMap(new IdentityHashMap<>());

  public JobCallbacks(ClusterContext cluster) {
    this.cluster = cluster;
    this.poller = cluster.poller("exits", this::checkAll);
  }

  void onStateChange(JobTracker job, Consumer<JobState> listener) {
    AtomicReference<@Nullable JobState> told = new AtomicReference<>();
    job.observe(
        () -> {
          JobState now = job.state();
          if (told.getAndSet(now) != now) {
            listeners.add(listener, () -> listener.accept(now));
          }
        });
  }

  /** Returns a future whose value is read on one of the few threads that all of them share. */
  public <T> CompletableFuture<T> future(Goal<T> goal) {
    return future(goal, readers);
  }

  /** Returns a future whose value is read by {@code reader}, since that may take long. */
  public <T> CompletableFuture<T> future(Goal<T> goal, Executor reader) {
    CompletableFuture<T> result = new CompletableFuture<>();
    checks.put(result, goal.check);
    CompletableFuture<?> unused = result.whenComplete((done, error) -> checks.remove(result));
    if (cluster.closed().isDone()) {
      result.completeExceptionally(cluster.closed().join());
    }
    readWhenDue(result, goal, reader);
    poller.stepWithin(BETWEEN_CHECKS);
    return result;
  }

  private <T> void readWhenDue(CompletableFuture<T> result, Goal<T> goal, Executor reader) {
    goal.changes.when(
        () -> result.isDone() || goal.isDue.getAsBoolean(),
        () -> reader.execute(() -> read(result, goal, reader)));
  }

  private <T> void read(CompletableFuture<T> result, Goal<T> goal, Executor reader) {
    if (result.isDone()) {
      return;
    }
    try {
      BackgroundCalls.awaitingLogin(cluster.duration("outageTimeout"), goal.read)
          .ifPresentOrElse(
              value -> Futures.complete(result, value), () -> readWhenDue(result, goal, reader));
    } catch (RuntimeException | Error e) {
      Futures.fail(result, e);
    }
  }

  private Duration checkAll() {
    for (CompletableFuture<?> result : List.copyOf(checks.keySet())) {
      try {
        checks.getOrDefault(result, () -> {}).run();
      } catch (ClusterException e) {
        Futures.fail(result, e);
      }
    }
    return checks.isEmpty() ? Deadline.FOREVER : BETWEEN_CHECKS;
  }

  /** Fails the futures that are left, once the cluster has closed. */
  public void failAll(ClusterException why) {
    List.copyOf(checks.keySet()).forEach(result -> Futures.fail(result, why));
  }
}
