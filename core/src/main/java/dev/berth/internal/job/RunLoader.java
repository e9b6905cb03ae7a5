package dev.berth.internal.job;

import dev.berth.ClusterException;
import dev.berth.JobState;
import dev.berth.internal.cluster.ClusterContext;
import dev.berth.internal.rundir.Markers;
import dev.berth.internal.rundir.RunIds;
import dev.berth.internal.rundir.RunSpec;
import dev.berth.internal.rundir.RunSpec.Kind;
import dev.berth.internal.rundir.RunStore.Stored;
import dev.berth.internal.rundir.SpecJson;
import dev.berth.internal.submit.UserScripts;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Makes jobs out of run directories, whichever program wrote them. */
public final class RunLoader {
  private static final Logger LOG = LoggerFactory.getLogger(RunLoader.class);

  /** A run directory, read. */
  public record Run(RunSpec spec, Stored stored) {}

  private RunLoader() {}

  /** Reads the run directory that an id, also that of a sweep's point, belongs to. */
  public static Run open(ClusterContext cluster, String id) {
    return find(cluster, id)
        .orElseThrow(
            () ->
                new ClusterException(
                    "There is no "
                        + id.strip()
                        + " in "
                        + cluster.store().runs()
                        + " on "
                        + cluster.hosts().primary().name()
                        + ". It was deleted, purged or never submitted, or it belongs to a profile with another workDir."));
  }

  static Optional<Run> find(ClusterContext cluster, String id) {
    String run = RunIds.checked(id).split("\\.", -1)[0];
    Consumer<ClusterException> fail =
        error -> {
          throw error;
        };
    return cluster.store().describe(List.of(run), fail).stream().map(RunLoader::read).findFirst();
  }

  /** Reads every run directory that this release can, oldest first. */
  public static List<Run> openAll(ClusterContext cluster) {
    return openAll(cluster, cluster.store().list().described());
  }

  /** Reads those of these run directories that this release can, oldest first. */
  public static List<Run> openAll(ClusterContext cluster, List<String> ids) {
    Consumer<ClusterException> tell =
        error -> cluster.reporter().notice("listing runs", String.valueOf(error.getMessage()));
    List<Run> runs = new ArrayList<>();
    for (Stored stored : cluster.store().describe(ids, tell)) {
      try {
        runs.add(read(stored));
      } catch (ClusterException e) {
        tell.accept(e);
      }
    }
    runs.sort(Comparator.comparing(run -> run.spec.created()));
    return runs;
  }

  private static Run read(Stored stored) {
    RunSpec spec = SpecJson.readRun(stored.description(), stored.folder() + "/spec.json");
    if (!stored.folder().endsWith("/" + spec.id())) {
      throw new ClusterException(
          "%s is a copy of the run %s. Berth opens a run only under its own id."
              .formatted(stored.folder(), spec.id()));
    }
    return new Run(spec, stored);
  }

  /** Returns a run's jobs, not yet {@link #catchUp caught up}. A sweep has none here. */
  public static List<JobTracker> jobs(JobMonitor monitor, Run run) {
    if (run.spec.kind() == Kind.SWEEP) {
      return List.of();
    }
    Batch batch = Batch.stored(monitor.engine(), run.spec.batch().orElseThrow(), run.stored);
    if (run.spec.kind() != Kind.SCRIPT) {
      return List.of(tracker(monitor, run.spec, batch));
    }
    try {
      return UserScripts.trackers(monitor, run.spec, batch, run.stored.scriptJobs());
    } catch (ClusterException e) {
      LOG.debug("The jobs of {} cannot be listed: {}", run.spec.id(), e.getMessage());
      return List.of();
    }
  }

  /** Brings jobs up to date and watches those that go on. */
  public static void catchUp(JobMonitor monitor, List<JobTracker> jobs) {
    monitor.refresh(unfinished(jobs));
    endCancelled(monitor, jobs);
    List<JobTracker> live = unfinished(jobs);
    monitor.watch(live);
    if (live.stream().anyMatch(job -> job.batch().isPresent() && !job.wasHeardOf())) {
      monitor.awaitQuery();
    }
  }

  /**
   * Ends the cancelled jobs whose queue this profile cannot ask, such as another scheduler's, if
   * their markers show that the command will not run. Recording that is left to a client that can.
   */
  public static void endCancelled(JobMonitor monitor, List<JobTracker> jobs) {
    for (JobTracker job : unfinished(jobs)) {
      Markers markers = job.markers();
      if (isCancelledAndStill(job.facts(), markers)
          && job.batch().filter(in -> monitor.engine().cannotHearOf(in.spec())).isPresent()) {
        job.conclude(
            new EndingResolver(job.facts(), markers, SchedulerReport.NONE)
                .of(JobState.CANCELLED, markers.cancelledBy().orElseThrow()));
      }
    }
  }

  // A user's own script has no wrapper that the marker would stop.
  private static boolean isCancelledAndStill(JobFacts job, Markers markers) {
    return job.kind() != Kind.SCRIPT
        && markers.cancelledBy().isPresent()
        && (markers.attempts().isEmpty()
            || markers
                .lastExit()
                .filter(end -> end.stopped() && end.code().isPresent())
                .isPresent());
  }

  public static JobTracker track(JobMonitor monitor, RunSpec spec, Batch batch, boolean hasPast) {
    JobTracker job = tracker(monitor, spec, batch);
    if (batch.queued() && job.batch().filter(Batch::queued).isEmpty()) {
      job.place(monitor.engine().scheduler(), batch, 0);
    }
    if (hasPast || batch.acceptedId().isEmpty()) {
      catchUp(monitor, List.of(job));
    } else {
      monitor.watch(List.of(job));
    }
    return job;
  }

  private static JobTracker tracker(JobMonitor monitor, RunSpec spec, Batch batch) {
    JobTracker job =
        new JobTracker(
            monitor.engine().clock(),
            JobFacts.wrapped(
                spec.id(),
                spec.name(),
                spec.kind(),
                spec.shapes().get(0),
                batch.folder(),
                batch.folder() + "/output"));
    job.place(monitor.engine().scheduler(), batch, 0);
    return monitor.adopt(job);
  }

  private static List<JobTracker> unfinished(List<JobTracker> jobs) {
    return jobs.stream().filter(job -> !job.state().isFinal()).toList();
  }
}
