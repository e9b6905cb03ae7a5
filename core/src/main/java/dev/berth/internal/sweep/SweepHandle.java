package dev.berth.internal.sweep;

import dev.berth.Job;
import dev.berth.JobResult;
import dev.berth.JobSpec;
import dev.berth.JobState;
import dev.berth.Metrics;
import dev.berth.NotFoundException;
import dev.berth.Point;
import dev.berth.Sweep;
import dev.berth.internal.cluster.ClusterContext;
import dev.berth.internal.job.JobTracker;
import dev.berth.internal.metrics.MetricsReader;
import dev.berth.internal.util.Deadline;
import dev.berth.internal.view.ShortList;
import dev.berth.spi.TextTable;
import dev.berth.spi.Units;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiConsumer;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** The user's side of a sweep. */
final class SweepHandle implements Sweep {
  private final ClusterContext cluster;
  private final SweepFeeder feeder;
  private final SweepState state;
  private final StateCounts counts;
  private final Function<JobTracker, Job> handles;
  private final Function<Duration, SweepWait> waits;

  SweepHandle(
      ClusterContext cluster,
      SweepFeeder feeder,
      Function<JobTracker, Job> handles,
      Function<Duration, SweepWait> waits) {
    this.cluster = cluster;
    this.feeder = feeder;
    this.state = feeder.state();
    this.counts = state.counts();
    this.handles = handles;
    this.waits = waits;
    counts.reportRetries();
    state.all().forEach(JobTracker::reportChanges);
  }

  @Override
  public String id() {
    return state.spec().id();
  }

  @Override
  public String name() {
    return state.spec().name();
  }

  @Override
  public List<Point> points() {
    return state.points();
  }

  @Override
  public List<Job> jobs() {
    return ShortList.of("JOB", state.latest().stream().map(PointTry::job).map(handles).toList());
  }

  @Override
  public Map<JobState, Integer> counts() {
    return counts.counts();
  }

  @Override
  public boolean needsClient() {
    return !state.waiting().isEmpty();
  }

  @Override
  public Metrics metrics() {
    // Another program may have retried points, or deleted the sweep and used its key again.
    feeder.batches().locateJobs();
    if (state.isGone()) {
      throw new NotFoundException(state.title() + " has been deleted, and its metrics with it.");
    }
    return MetricsReader.ofSweep(cluster.store(), id(), points(), jobs());
  }

  @Override
  public String outputDirectory() {
    return state.folder() + "/outputs";
  }

  @Override
  public Sweep await() {
    return await(Deadline.FOREVER);
  }

  @Override
  public Sweep await(Duration timeout) {
    try (SweepWait wait = waits.apply(timeout)) {
      do {
        wait.until(() -> counts.unfinished() == 0);
      } while (!isOver());
    }
    return this;
  }

  @Override
  public CompletableFuture<Sweep> onExit() {
    return waits
        .apply(Deadline.FOREVER)
        .future(() -> isOver() ? Optional.of(this) : Optional.empty());
  }

  @Override
  public void forEachResult(BiConsumer<Point, JobResult> results) {
    try (SweepWait wait = waits.apply(Deadline.FOREVER)) {
      readRetries();
      int past = counts.endings();
      int position = 0;
      while (!isOver() || counts.endings() > position) {
        int seen = position;
        wait.until(() -> counts.endings() > seen || counts.unfinished() == 0);
        for (PointTry ended : counts.endedSince(position)) {
          if (position++ >= past || counts.isLatest(ended)) {
            results.accept(points().get(ended.point()), handles.apply(ended.job()).await());
          }
        }
      }
    }
  }

  private boolean isOver() {
    if (counts.unfinished() == 0) {
      readRetries();
    }
    return counts.unfinished() == 0;
  }

  /** Another program may have retried some points, and even left them for this one to submit. */
  private void readRetries() {
    if (!state.isGone() && !cluster.closed().isDone()) {
      feeder.resume();
    }
  }

  @Override
  public void cancel() {
    feeder.batches().cancel();
  }

  @Override
  public List<Job> retryFailed() {
    List<JobTracker> retries = feeder.batches().requestRetries();
    feeder.feed(SweepSubmitter.Caller.USER);
    return retries.stream().map(handles).toList();
  }

  @Override
  public List<Job> retryFailed(UnaryOperator<JobSpec> change) {
    return new SweepRetries(cluster, feeder).retryFailed(change).stream().map(handles).toList();
  }

  @Override
  public void delete() {
    feeder.batches().refresh();
    if (state.isGone()) {
      return;
    }
    if (counts.unfinished() > 0) {
      throw state.error("has not ended: " + counts + ". Cancel it and await it first.");
    }
    feeder.batches().dismissWorkers();
    cluster.store().remove(id());
    state.forget();
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof SweepHandle handle && state.folder().equals(handle.state.folder());
  }

  @Override
  public int hashCode() {
    return state.folder().hashCode();
  }

  @Override
  public String toString() {
    List<String> names = List.copyOf(points().get(0).values().keySet());
    List<String> headings = new ArrayList<>(names);
    headings.addAll(List.of("STATE", "TIME", "EXIT"));
    TextTable table = TextTable.of(headings);
    int waiting = 0;
    for (PointTry entry : state.latest()) {
      JobTracker job = entry.job();
      OptionalInt code = job.ending().map(ending -> ending.exitCode()).orElse(OptionalInt.empty());
      List<Object> row = new ArrayList<>();
      names.forEach(name -> row.add(points().get(entry.point()).get(name)));
      row.add(job.state());
      row.add(job.elapsed().map(Units::format).orElse("-"));
      row.add(code.isPresent() ? Integer.toString(code.getAsInt()) : "-");
      table.row(row);
      waiting += entry.waits() ? 1 : 0;
    }
    String note =
        waiting == 0 ? "" : "; " + waiting + " not yet submitted, for which it needs a client";
    return state.title() + ": " + counts + note + table.head("jobs().forEach(System.out::println)");
  }
}
