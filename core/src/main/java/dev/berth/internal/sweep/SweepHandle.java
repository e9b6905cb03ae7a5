package dev.berth.internal.sweep;

import dev.berth.Job;
import dev.berth.JobException;
import dev.berth.JobResult;
import dev.berth.JobState;
import dev.berth.Point;
import dev.berth.Sweep;
import dev.berth.internal.job.JobHandle;
import dev.berth.internal.job.JobMonitor;
import dev.berth.internal.job.JobTracker;
import dev.berth.internal.sweep.StateCounts.Ended;
import dev.berth.internal.sweep.SweepFeeder.Occasion;
import dev.berth.internal.sweep.SweepState.Entry;
import dev.berth.internal.util.Deadline;
import dev.berth.spi.TextTable;
import dev.berth.spi.Units;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.OptionalInt;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/** The user's side of a sweep. */
final class SweepHandle implements Sweep {
  private final JobMonitor monitor;
  private final Sweeps sweeps;
  private final SweepFeeder feeder;
  private final SweepState ledger;
  private final StateCounts tally;

  SweepHandle(JobMonitor monitor, Sweeps sweeps, SweepFeeder feeder) {
    this.monitor = monitor;
    this.sweeps = sweeps;
    this.feeder = feeder;
    this.ledger = feeder.ledger();
    this.tally = ledger.tally();
  }

  @Override
  public String id() {
    return ledger.spec().id();
  }

  @Override
  public String name() {
    return ledger.spec().name();
  }

  @Override
  public List<Point> points() {
    return ledger.points();
  }

  @Override
  public List<Job> jobs() {
    return ledger.latest().stream().map(Entry::job).map(this::handle).toList();
  }

  private Job handle(JobTracker job) {
    return new JobHandle(monitor, job);
  }

  @Override
  public Map<JobState, Integer> counts() {
    return tally.counts();
  }

  @Override
  public boolean needsClient() {
    return !ledger.waiting().isEmpty();
  }

  @Override
  public String outputDirectory() {
    return ledger.folder() + "/outputs";
  }

  @Override
  public Sweep await() {
    return await(Deadline.FOREVER);
  }

  @Override
  public Sweep await(Duration timeout) {
    try (SweepWait vigil = new SweepWait(monitor, feeder, timeout)) {
      do {
        vigil.until(() -> tally.unfinished() == 0);
      } while (!isOver());
    }
    return this;
  }

  @Override
  public void forEachResult(BiConsumer<Point, JobResult> results) {
    try (SweepWait vigil = new SweepWait(monitor, feeder, Deadline.FOREVER)) {
      readRetries();
      int past = tally.endings();
      int position = 0;
      while (!isOver() || tally.endings() > position) {
        int seen = position;
        vigil.until(() -> tally.endings() > seen || tally.unfinished() == 0);
        for (Ended ended : tally.endedSince(position)) {
          if (position++ >= past || tally.isLatest(ended.slot())) {
            results.accept(points().get(ended.slot().point()), handle(ended.job()).await());
          }
        }
      }
    }
  }

  private boolean isOver() {
    if (tally.unfinished() == 0) {
      readRetries();
    }
    return tally.unfinished() == 0;
  }

  /** Another program may have retried some points, and even left them for this one to submit. */
  private void readRetries() {
    if (!ledger.isGone() && !monitor.closed().isDone()) {
      sweeps.carryOn(feeder);
    }
  }

  @Override
  public void cancel() {
    feeder.cancel();
  }

  @Override
  public List<Job> retryFailed() {
    List<JobTracker> retries = feeder.requestRetries();
    sweeps.feed(feeder, Occasion.CALL);
    return retries.stream().map(this::handle).toList();
  }

  @Override
  public void delete() {
    feeder.refresh();
    if (ledger.isGone()) {
      return;
    }
    if (tally.unfinished() > 0) {
      throw new JobException(
          id(),
          ledger.title() + " has not ended: " + tally + ". Cancel it and await it first.",
          null);
    }
    monitor.engine().store().remove(id());
    ledger.forget();
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof SweepHandle handle && ledger.folder().equals(handle.ledger.folder());
  }

  @Override
  public int hashCode() {
    return ledger.folder().hashCode();
  }

  @Override
  public String toString() {
    List<String> names = List.copyOf(points().get(0).values().keySet());
    List<String> headings = new ArrayList<>(names);
    headings.addAll(List.of("STATE", "TIME", "EXIT"));
    TextTable table = TextTable.of(headings);
    int waiting = 0;
    for (Entry entry : ledger.latest()) {
      JobTracker job = entry.job();
      OptionalInt code = job.ending().map(ending -> ending.exitCode()).orElse(OptionalInt.empty());
      List<Object> row = new ArrayList<>();
      names.forEach(name -> row.add(points().get(entry.slot().point()).get(name)));
      row.add(job.state());
      row.add(job.elapsed().map(Units::format).orElse("-"));
      row.add(code.isPresent() ? Integer.toString(code.getAsInt()) : "-");
      table.row(row);
      waiting += entry.waits() ? 1 : 0;
    }
    return ledger.title()
        + ": "
        + tally
        + (waiting == 0 ? "" : "; " + waiting + " not yet submitted, for which it needs a client")
        + table;
  }
}
