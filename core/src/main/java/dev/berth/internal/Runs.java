package dev.berth.internal;

import dev.berth.ClusterException;
import dev.berth.internal.files.Janitor;
import dev.berth.internal.files.Janitor.LiveRun;
import dev.berth.internal.job.Attachments;
import dev.berth.internal.job.Attachments.Run;
import dev.berth.internal.job.Cancellation;
import dev.berth.internal.job.JobTracker;
import dev.berth.internal.job.Monitor;
import dev.berth.internal.store.RunIds;
import dev.berth.internal.store.RunSpec;
import dev.berth.internal.sweep.Sweeps;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;

/** The run directories of all kinds: finding their jobs, and removing those that are over. */
final class Runs implements Janitor.Engine {
  private final Monitor monitor;
  private final Sweeps sweeps;

  Runs(Monitor monitor, Sweeps sweeps) {
    this.monitor = monitor;
    this.sweeps = sweeps;
  }

  JobTracker job(String given) {
    String id = RunIds.checked(given);
    return sweeps.knownPoint(id).or(() -> monitor.find(id)).orElseGet(() -> attach(id));
  }

  /** Cancels a job, a point or a whole sweep. */
  void cancel(String given) {
    String id = RunIds.checked(given);
    Optional<Run> sweep =
        id.contains(".") || monitor.find(id).isPresent()
            ? Optional.empty()
            : Optional.of(Attachments.open(monitor.engine(), id)).filter(Runs::isSweep);
    sweep.ifPresentOrElse(sweeps::cancel, () -> Cancellation.cancel(monitor, List.of(job(id))));
  }

  /** Cancels the sweeps' points that are in no queue yet, or some program would fill it again. */
  void cancelUnsubmitted() {
    List<JobTracker> waiting =
        read(Runs::isSweep).values().stream()
            .flatMap(List::stream)
            .filter(job -> job.batch().isEmpty() && !job.state().isFinal())
            .toList();
    if (!waiting.isEmpty()) {
      Cancellation.cancel(monitor, waiting);
    }
  }

  private JobTracker attach(String id) {
    Run run = Attachments.open(monitor.engine(), id);
    if (isSweep(run)) {
      return sweeps.point(run, id);
    }
    List<JobTracker> jobs = Attachments.jobs(monitor, run);
    Attachments.catchUp(monitor, jobs);
    return jobs.stream()
        .filter(job -> job.facts().id().equals(id))
        .findFirst()
        .orElseThrow(
            () ->
                new ClusterException(
                    "There is no job "
                        + id
                        + ". Its run directory has "
                        + jobs.size()
                        + " jobs; jobs() lists them."));
  }

  List<JobTracker> jobs() {
    return read(run -> !isSweep(run)).values().stream().flatMap(List::stream).toList();
  }

  List<String> sweepIds() {
    return Attachments.openAll(monitor.engine()).stream()
        .filter(Runs::isSweep)
        .map(run -> run.spec().id())
        .toList();
  }

  /** A run whose jobs cannot be listed counts as live, so that what it uses is kept. */
  @Override
  public List<LiveRun> liveRuns() {
    List<LiveRun> live = new ArrayList<>();
    read(Attachments.openAll(monitor.engine(), id -> live.add(new LiveRun(id, false))))
        .forEach(
            (run, jobs) -> {
              if (jobs.isEmpty() || jobs.stream().anyMatch(job -> !job.state().isFinal())) {
                live.add(
                    new LiveRun(
                        run.id(),
                        run.kind() == RunSpec.Kind.JOB || run.kind() == RunSpec.Kind.SWEEP));
              }
            });
    return live;
  }

  @Override
  public void forgetEnvironments() {
    monitor.engine().environments().forget();
  }

  @Override
  public List<String> prune(Duration age) {
    if (age.isNegative()) {
      throw new IllegalArgumentException(
          "An age cannot be negative. Duration.ZERO prunes all that has ended.");
    }
    Instant now = Instant.now();
    List<String> old =
        read(run -> true).entrySet().stream()
            .filter(run -> !run.getValue().isEmpty())
            .filter(run -> run.getValue().stream().allMatch(job -> endedAgo(job, now, age)))
            .map(run -> run.getKey().id())
            .toList();
    monitor.engine().store().remove(old);
    return old;
  }

  // A node's clock may be ahead of this one, and no job ends in the future.
  private static boolean endedAgo(JobTracker job, Instant now, Duration age) {
    return job.ending()
        .filter(ending -> age.isZero() || Duration.between(ending.at(), now).compareTo(age) >= 0)
        .isPresent();
  }

  private Map<RunSpec, List<JobTracker>> read(Predicate<Run> wanted) {
    return read(Attachments.openAll(monitor.engine()).stream().filter(wanted).toList());
  }

  private Map<RunSpec, List<JobTracker>> read(List<Run> opened) {
    Map<RunSpec, List<JobTracker>> runs = new LinkedHashMap<>();
    for (Run run : opened) {
      runs.put(run.spec(), isSweep(run) ? sweeps.jobs(run) : Attachments.jobs(monitor, run));
    }
    Attachments.catchUp(
        monitor,
        runs.values().stream()
            .flatMap(List::stream)
            .filter(job -> job.facts().kind() != RunSpec.Kind.SWEEP)
            .toList());
    return runs;
  }

  private static boolean isSweep(Run run) {
    return run.spec().kind() == RunSpec.Kind.SWEEP;
  }
}
