package dev.berth.internal.sweep;

import dev.berth.ClusterException;
import dev.berth.JobException;
import dev.berth.internal.job.JobMonitor;
import dev.berth.internal.util.Deadline;
import dev.berth.internal.util.Reporter;
import dev.berth.spi.Units;
import java.time.Duration;
import java.util.Optional;
import java.util.function.BooleanSupplier;

/** One thread's wait for a sweep. It shows progress, and gives up when waiting cannot help. */
final class SweepWait implements AutoCloseable {
  private static final Duration BETWEEN_REPORTS = Duration.ofMillis(200);
  private static final Duration BETWEEN_CHECKS = Duration.ofSeconds(1);
  // Longer than it takes to feed a sweep, or for a scheduler to start an array's next job.
  private static final Duration BLOCKED_FOR_GOOD = Duration.ofSeconds(3);

  private final JobMonitor monitor;
  private final SweepFeeder feeder;
  private final SweepState ledger;
  private final Reporter reporter;
  private final String subject;
  private final Duration timeout;
  private final int endingsAtStart;
  private final Deadline started;
  private Deadline nextReport;
  private Deadline nextCheck;
  private Deadline lastHope;
  private String shown = "";

  SweepWait(JobMonitor monitor, SweepFeeder feeder, Duration timeout) {
    this.timeout = timeout.isNegative() ? Duration.ZERO : timeout;
    this.monitor = monitor;
    this.feeder = feeder;
    this.ledger = feeder.ledger();
    this.reporter = monitor.engine().reporter();
    this.subject = "sweep " + ledger.spec().name();
    this.endingsAtStart = ledger.tally().endings();
    this.started = monitor.engine().clock().now();
    this.nextReport = monitor.engine().clock().now();
    this.nextCheck = monitor.engine().clock().now();
    this.lastHope = monitor.engine().clock().now();
  }

  void until(BooleanSupplier done) {
    monitor.await(
        ledger.tally().changes(),
        done,
        () -> {
          report();
          check();
        },
        timeout.minus(started.since()),
        () ->
            "%s has not ended after %s: %s. It goes on; await it again, or cancel() it.%s"
                .formatted(
                    ledger.title(),
                    Units.format(timeout),
                    ledger.tally(),
                    monitor.whyNoNews().map(why -> " " + why).orElse("")));
  }

  private void report() {
    String now = ledger.tally().toString();
    if (!nextReport.passed() || now.equals(shown)) {
      return;
    }
    nextReport = monitor.engine().clock().in(BETWEEN_REPORTS);
    shown = now;
    int unfinished = ledger.tally().unfinished();
    // Only what ended during this wait shows the pace.
    int ended = ledger.tally().endings() - endingsAtStart;
    reporter.status(
        subject,
        now,
        1 - (double) unfinished / ledger.points().size(),
        ended > 0
            ? Optional.of(
                Duration.ofSeconds(started.since().toMillis() * unfinished / ended / 1000))
            : Optional.empty());
  }

  private void check() {
    if (!nextCheck.passed()) {
      return;
    }
    nextCheck = monitor.engine().clock().in(BETWEEN_CHECKS);
    Backlog load = new Backlog(ledger.latest());
    Optional<ClusterException> trouble = feeder.lastingTrouble();
    if (trouble.isPresent() && load.live() == 0 && !load.waiting().isEmpty()) {
      throw new JobException(
          ledger.spec().id(),
          "%s cannot submit its last %s points. %s"
              .formatted(ledger.title(), load.waiting().size(), trouble.get().getMessage()),
          trouble.get());
    }
    Optional<String> obstacle = load.obstacle(monitor.prospects());
    if (obstacle.isEmpty()) {
      lastHope = monitor.engine().clock().now();
    } else if (lastHope.since().compareTo(BLOCKED_FOR_GOOD) > 0) {
      throw new JobException(
          ledger.spec().id(),
          "%s cannot go on (%s). %s It stays in the queue until you call releaseHold() on what is held, or cancel() it."
              .formatted(ledger.title(), ledger.tally(), obstacle.get()),
          null);
    }
  }

  @Override
  public void close() {
    if (!shown.isEmpty()) {
      reporter.done(subject, ledger.tally().toString());
    }
  }
}
