package dev.berth.internal.runs;

import dev.berth.NotFoundException;
import dev.berth.internal.cluster.ClusterContext;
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
import dev.berth.internal.view.ShortList;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** The run directories of all kinds: finding their jobs, and removing those that are over. */
public record Runs(ClusterContext cluster, JobMonitor monitor, Sweeps sweeps)
    implements StorageCleaner.RunSource {
  private RunLoader loader() {
    return new RunLoader(cluster, monitor);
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
            : Optional.of(loader().open(id)).filter(Run::isSweep);
    sweep
        .map(Run::spec)
        .ifPresentOrElse(
            sweeps::cancel, () -> new Cancellation(cluster, monitor).cancel(List.of(job(id))));
  }

  /**
   * Cancels the sweeps' points that some program could submit: those in no queue yet, and packed
   * ones, whose workers may have died.
   */
  public void cancelUnsubmitted() {
    List<JobTracker> waiting =
        jobsOf(Run::isSweep).stream()
            .filter(job -> job.awaitsSubmission() || (job.isPacked() && !job.hasEnded()))
            .toList();
    if (!waiting.isEmpty()) {
      new Cancellation(cluster, monitor).cancel(waiting);
    }
  }

  private JobTracker attach(String id) {
    Run run = loader().open(id);
    if (run.isSweep()) {
      return sweeps.point(run.spec(), id);
    }
    List<JobTracker> jobs = loader().jobs(run);
    loader().catchUp(jobs);
    String missing =
        "There is no job %s. Its run directory has %s jobs; jobs() lists them."
            .formatted(id, jobs.size());
    return jobs.stream()
        .filter(job -> job.id().equals(id))
        .findFirst()
        .orElseThrow(() -> new NotFoundException(missing));
  }

  public List<JobTracker> jobs() {
    return jobsOf(run -> !run.isSweep());
  }

  public List<String> sweepIds() {
    return ShortList.of(
        "SWEEP", openAll().filter(Run::isSweep).map(run -> run.spec().id()).toList());
  }

  /** A job that is done uses nothing, even while only its scheduler knows how it ended. */
  @Override
  public List<String> endedRuns() {
    Listing listing = cluster.store().list();
    List<String> ids = new ArrayList<>(new LostRuns(cluster).notQueued(listing.lost()));
    whereAll(listing, job -> job.hasEnded() || job.markers().done().isPresent())
        .forEach((run, jobs) -> ids.add(run.id()));
    return ids;
  }

  @Override
  public void forgetEnvironments() {
    cluster.environments().forget();
  }

  @Override
  public List<String> prune(Duration age) {
    Pruner pruner = new Pruner(cluster, age);
    Listing listing = cluster.store().list();
    Map<RunSpec, List<JobTracker>> ended = whereAll(listing, JobTracker::hasEnded);
    return ShortList.of(
        "RUN", pruner.prune(ended, new LostRuns(cluster).notQueued(listing.lost())));
  }

  /** A run that cannot be read, or whose jobs cannot be listed, is left out. */
  private Map<RunSpec, List<JobTracker>> whereAll(Listing listing, Predicate<JobTracker> test) {
    List<Map.Entry<RunSpec, List<JobTracker>>> found = new ArrayList<>();
    Set<String> others = new LinkedHashSet<>(listing.described());
    for (RunJobs run : new RunSurvey(cluster, monitor).byMarkers(listing.described())) {
      if (run.all().stream().allMatch(this::isOver)) {
        found.add(Map.entry(run.spec(), run.all()));
        others.remove(run.spec().id());
      }
    }
    found.addAll(read(loader().openAll(List.copyOf(others))).entrySet());
    Map<RunSpec, List<JobTracker>> runs = new LinkedHashMap<>();
    found.stream()
        .filter(run -> !run.getValue().isEmpty() && run.getValue().stream().allMatch(test))
        .sorted(Comparator.comparing(run -> run.getKey().created()))
        .forEach(run -> runs.put(run.getKey(), run.getValue()));
    return runs;
  }

  // A job that is watched here must learn of its end before its folder goes, or it would be lost.
  private boolean isOver(JobTracker job) {
    return job.hasEnded() && monitor.find(job.id()).isEmpty();
  }

  private Stream<Run> openAll() {
    return loader().openAll(cluster.store().list().described()).stream();
  }

  private List<JobTracker> jobsOf(Predicate<Run> wanted) {
    return read(openAll().filter(wanted).toList()).values().stream().flatMap(List::stream).toList();
  }

  private Map<RunSpec, List<JobTracker>> read(List<Run> opened) {
    Map<RunSpec, List<JobTracker>> runs = new LinkedHashMap<>();
    opened.forEach(
        run -> runs.put(run.spec(), run.isSweep() ? sweeps.jobs(run.spec()) : loader().jobs(run)));
    List<JobTracker> all = runs.values().stream().flatMap(List::stream).toList();
    loader().catchUp(all.stream().filter(job -> job.facts().kind() != RunSpec.Kind.SWEEP).toList());
    loader().endCancelled(all);
    return runs;
  }
}
