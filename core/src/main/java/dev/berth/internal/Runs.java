package dev.berth.internal;

import dev.berth.ClusterException;
import dev.berth.internal.files.Janitor;
import dev.berth.internal.files.Janitor.LiveRun;
import dev.berth.internal.job.Attachments;
import dev.berth.internal.job.Attachments.Run;
import dev.berth.internal.job.JobTracker;
import dev.berth.internal.job.Monitor;
import dev.berth.internal.store.RunIds;
import dev.berth.internal.store.RunSpec;
import java.time.Duration;
import java.time.Instant;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** The run directories of all kinds: finding their jobs, and removing those that are over. */
final class Runs implements Janitor.Engine {
  private final Monitor monitor;

  Runs(Monitor monitor) {
    this.monitor = monitor;
  }

  JobTracker job(String given) {
    String id = RunIds.checked(given);
    return monitor.find(id).orElseGet(() -> attach(id));
  }

  private JobTracker attach(String id) {
    List<JobTracker> jobs = Attachments.jobs(monitor, Attachments.open(monitor.engine(), id));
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
    return all().values().stream().flatMap(List::stream).toList();
  }

  List<String> sweepIds() {
    return Attachments.openAll(monitor.engine()).stream()
        .map(Run::spec)
        .filter(spec -> spec.kind() == RunSpec.Kind.SWEEP)
        .map(RunSpec::id)
        .toList();
  }

  /** A run whose jobs cannot be listed counts as live, so that what it uses is kept. */
  @Override
  public List<LiveRun> liveRuns() {
    return all().entrySet().stream()
        .filter(
            run ->
                run.getValue().isEmpty()
                    || run.getValue().stream().anyMatch(job -> !job.state().isFinal()))
        .map(Map.Entry::getKey)
        .map(
            run ->
                new LiveRun(
                    run.id(), run.kind() == RunSpec.Kind.JOB || run.kind() == RunSpec.Kind.SWEEP))
        .toList();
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
        all().entrySet().stream()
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

  private Map<RunSpec, List<JobTracker>> all() {
    Map<RunSpec, List<JobTracker>> runs = new LinkedHashMap<>();
    Attachments.openAll(monitor.engine())
        .forEach(run -> runs.put(run.spec(), Attachments.jobs(monitor, run)));
    Attachments.catchUp(monitor, runs.values().stream().flatMap(List::stream).toList());
    return runs;
  }
}
