package dev.berth.internal.runs;

import dev.berth.ClusterException;
import dev.berth.internal.job.Cancellation;
import dev.berth.internal.job.JobMonitor;
import dev.berth.internal.job.JobTracker;
import dev.berth.internal.job.RunLoader;
import dev.berth.internal.job.RunLoader.Run;
import dev.berth.internal.rundir.RunIds;
import dev.berth.internal.rundir.RunSpec;
import dev.berth.internal.rundir.RunStore.Listing;
import dev.berth.internal.storage.StorageCleaner;
import dev.berth.internal.sweep.Sweeps;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.function.Supplier;

/** The run directories of all kinds: finding their jobs, and removing those that are over. */
public final class Runs implements StorageCleaner.Engine {
  private final JobMonitor monitor;
  private final Sweeps sweeps;
  private final LostRuns lostRuns;

  public Runs(JobMonitor monitor, Sweeps sweeps) {
    this.monitor = monitor;
    this.sweeps = sweeps;
    this.lostRuns = new LostRuns(monitor.engine());
  }

  /** Makes a submission, whose key may name a run that has been purged in part. */
  public <T> T submit(Optional<String> key, Supplier<T> submission) {
    return lostRuns.submit(key, submission);
  }

  public JobTracker job(String given) {
    String id = RunIds.checked(given);
    return sweeps.knownPoint(id).or(() -> monitor.find(id)).orElseGet(() -> attach(id));
  }

  /** Cancels a job, a point or a whole sweep. */
  public void cancel(String given) {
    String id = RunIds.checked(given);
    Optional<Run> sweep =
        id.contains(".") || monitor.find(id).isPresent()
            ? Optional.empty()
            : Optional.of(RunLoader.open(monitor.engine(), id)).filter(Runs::isSweep);
    sweep.ifPresentOrElse(sweeps::cancel, () -> Cancellation.cancel(monitor, List.of(job(id))));
  }

  /** Cancels the sweeps' points that are in no queue yet, or some program would fill it again. */
  public void cancelUnsubmitted() {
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
    Run run = RunLoader.open(monitor.engine(), id);
    if (isSweep(run)) {
      return sweeps.point(run, id);
    }
    List<JobTracker> jobs = RunLoader.jobs(monitor, run);
    RunLoader.catchUp(monitor, jobs);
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

  public List<JobTracker> jobs() {
    return read(run -> !isSweep(run)).values().stream().flatMap(List::stream).toList();
  }

  public List<String> sweepIds() {
    return RunLoader.openAll(monitor.engine()).stream()
        .filter(Runs::isSweep)
        .map(run -> run.spec().id())
        .toList();
  }

  /** A job that is done uses nothing, even while only its scheduler knows how it ended. */
  @Override
  public List<String> endedRuns() {
    Listing listing = monitor.engine().store().list();
    List<String> ids = new ArrayList<>(lostRuns.over(listing.lost()));
    whereAll(listing, job -> job.state().isFinal() || job.markers().done().isPresent())
        .forEach((run, jobs) -> ids.add(run.id()));
    return ids;
  }

  @Override
  public void forgetEnvironments() {
    monitor.engine().environments().forget();
  }

  @Override
  public List<String> prune(Duration age) {
    Pruner pruner = new Pruner(monitor.engine(), age);
    Listing listing = monitor.engine().store().list();
    return pruner.prune(
        whereAll(listing, job -> job.state().isFinal()), lostRuns.over(listing.lost()));
  }

  /** A run that cannot be read, or whose jobs cannot be listed, is left out. */
  private Map<RunSpec, List<JobTracker>> whereAll(Listing listing, Predicate<JobTracker> test) {
    Map<RunSpec, List<JobTracker>> runs =
        read(RunLoader.openAll(monitor.engine(), listing.described()));
    runs.values().removeIf(jobs -> jobs.isEmpty() || !jobs.stream().allMatch(test));
    return runs;
  }

  private Map<RunSpec, List<JobTracker>> read(Predicate<Run> wanted) {
    return read(RunLoader.openAll(monitor.engine()).stream().filter(wanted).toList());
  }

  private Map<RunSpec, List<JobTracker>> read(List<Run> opened) {
    Map<RunSpec, List<JobTracker>> runs = new LinkedHashMap<>();
    for (Run run : opened) {
      runs.put(run.spec(), isSweep(run) ? sweeps.jobs(run) : RunLoader.jobs(monitor, run));
    }
    RunLoader.catchUp(
        monitor,
        runs.values().stream()
            .flatMap(List::stream)
            .filter(job -> job.facts().kind() != RunSpec.Kind.SWEEP)
            .toList());
    runs.values().forEach(jobs -> RunLoader.endCancelled(monitor, jobs));
    return runs;
  }

  private static boolean isSweep(Run run) {
    return run.spec().kind() == RunSpec.Kind.SWEEP;
  }
}
