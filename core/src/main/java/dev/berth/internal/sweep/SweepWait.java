package dev.berth.internal.sweep;

import dev.berth.ClusterException;
import dev.berth.JobException;
import dev.berth.internal.cluster.ClusterContext;
import dev.berth.internal.job.IdleGpuWatcher;
import dev.berth.internal.job.JobCallbacks;
import dev.berth.internal.job.JobCallbacks.Goal;
import dev.berth.internal.job.JobMonitor;
import dev.berth.internal.job.UnschedulableCheck;
import dev.berth.internal.job.Wait;
import dev.berth.internal.util.Clock;
import dev.berth.internal.util.Deadline;
import dev.berth.spi.Units;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;

/** What a wait for a sweep shows, and when it gives up. */
final class SweepWait implements AutoCloseable {
  private static final Duration BETWEEN_REPORTS = Duration.ofMillis(200);
  private static final Duration BETWEEN_CHECKS = Duration.ofSeconds(1);

  // Longer than it takes to feed a sweep, or for a scheduler to start an array's next job.
  private static final Duration BLOCKED_FOR_GOOD = Duration.ofSeconds(3);

  private final Clock clock;
  private final JobCallbacks callbacks;
  private final IdleGpuWatcher idleGpus;
  private final UnschedulableCheck unschedulable;
  private final SweepFeeder feeder;
  private final SweepState state;
  private final StateCounts counts;
  private final Wait wait;
  private final Supplier<String> timeoutMessage;
  private final int endingsAtStart;
  private final Deadline started;
  private Deadline nextReport;
  private Deadline nextCheck;
  private Deadline lastUnblocked;

  SweepWait(
      ClusterContext cluster,
      JobMonitor monitor,
      UnschedulableCheck unschedulable,
      SweepFeeder feeder,
      Duration timeout) {
    this.clock = cluster.clock();
    this.callbacks = monitor.callbacks();
    this.idleGpus = monitor.idleGpus();
    this.unschedulable = unschedulable;
    this.feeder = feeder;
    this.state = feeder.state();
    this.counts = state.counts();
    this.wait = new Wait(cluster, counts.changes(), state.subject(), timeout);
    String limit = Units.format(timeout.isNegative() ? Duration.ZERO : timeout);
    this.timeoutMessage =
        () ->
            "%s has not ended after %s: %s. It goes on; await it again, or cancel() it.%s"
                .formatted(state.title(), limit, counts, monitor.whyNoNews());
    this.endingsAtStart = counts.endings();
    started = nextReport = nextCheck = lastUnblocked = clock.now();
  }

  void until(BooleanSupplier done) {
    wait.until(
        done,
        () -> {
          report();
          throwIfBlocked();
          idleGpus.check(
              state, state.subject(), () -> state.latest().stream().map(PointTry::job).toList());
        },
        timeoutMessage);
  }

  /** Waits with no thread and no reports. {@code read} runs whenever no point is unfinished. */
  <T> CompletableFuture<T> future(Supplier<Optional<T>> read) {
    return callbacks.future(
        new Goal<>(counts.changes(), () -> counts.unfinished() == 0, this::throwIfBlocked, read));
  }

  private void report() {
    String now = counts.toString();
    if (!nextReport.passed() || now.equals(wait.shown())) {
      return;
    }
    nextReport = clock.in(BETWEEN_REPORTS);
    int unfinished = counts.unfinished();
    // Only the jobs that ended during this wait show the pace.
    int ended = counts.endings() - endingsAtStart;
    Optional<Duration> left = Optional.empty();
    if (ended > 0) {
      left =
          Optional.of(Duration.ofSeconds(started.since().toMillis() * unfinished / ended / 1000));
    }
    wait.show(now, 1 - (double) unfinished / state.points().size(), left);
  }

  private void throwIfBlocked() {
    if (!nextCheck.passed()) {
      return;
    }
    nextCheck = clock.in(BETWEEN_CHECKS);
    Backlog backlog = new Backlog(state.latest());
    Optional<ClusterException> failure = feeder.lastingFailure();
    if (failure.isPresent() && backlog.live() == 0 && !backlog.waiting().isEmpty()) {
      throw new JobException(
          state.spec().id(),
          "%s cannot submit its last %s points. %s"
              .formatted(state.title(), backlog.waiting().size(), failure.get().getMessage()),
          failure.get());
    }
    Optional<String> why = backlog.whyBlocked(unschedulable);
    if (why.isEmpty()) {
      lastUnblocked = clock.now();
    } else if (lastUnblocked.since().compareTo(BLOCKED_FOR_GOOD) > 0) {
      throw state.error(
          "cannot go on (%s). %s It stays in the queue until you call releaseHold() on what is held, or cancel() it."
              .formatted(counts, why.get()));
    }
  }

  @Override
  public void close() {
    wait.finish(counts.toString());
  }
}
