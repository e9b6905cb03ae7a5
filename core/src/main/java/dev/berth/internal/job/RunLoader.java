package dev.berth.internal.job;

import dev.berth.ClusterException;
import dev.berth.JobState;
import dev.berth.NotFoundException;
import dev.berth.internal.cluster.ClusterContext;
import dev.berth.internal.rundir.JobShape;
import dev.berth.internal.rundir.Markers;
import dev.berth.internal.rundir.RunIds;
import dev.berth.internal.rundir.RunSpec;
import dev.berth.internal.rundir.RunSpec.Kind;
import dev.berth.internal.rundir.RunStore.Stored;
import dev.berth.internal.rundir.ScriptListing;
import dev.berth.internal.rundir.SpecJson;
import dev.berth.internal.transport.Host;
import dev.berth.internal.util.AbortedException;
import dev.berth.spi.ScriptJob;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Makes jobs out of run directories, whichever program wrote them. */
public record RunLoader(ClusterContext cluster, JobMonitor monitor) {
  private static final Logger LOG = LoggerFactory.getLogger(RunLoader.class);

  /** A run directory that has been read. */
  public record Run(RunSpec spec, Stored stored) {
    public boolean isSweep() {
      return spec.kind() == Kind.SWEEP;
    }
  }

  /** Reads the run directory that an id, also that of a sweep's point, belongs to. */
  public Run open(String id) {
    String missing =
        "There is no %s in %s on %s. It was deleted, purged or never submitted, or it belongs to a profile with another workDir."
            .formatted(id.strip(), cluster.store().runs(), cluster.site().name());
    return find(id).orElseThrow(() -> new NotFoundException(missing));
  }

  /** Reads the {@code spec.json} of the run that a job belongs to. */
  public RunSpec specOf(JobTracker job) {
    RunSpec spec = open(job.id()).spec();
    // A key's id comes back after a delete, so the folder may be another job's by now.
    if (spec.kind() != Kind.SWEEP && !spec.batch().equals(job.batch().map(Batch::spec))) {
      throw new NotFoundException(
          job.facts().title()
              + " was deleted, and a later job has its key. job(id) opens that one.");
    }
    return spec;
  }

  Optional<Run> find(String id) {
    String run = RunIds.checked(id).split("\\.", -1)[0];
    Consumer<ClusterException> fail =
        error -> {
          throw error;
        };
    return cluster.store().describe(List.of(run), fail).stream().map(RunLoader::read).findFirst();
  }

  /** Reads those of these run directories that this release can, oldest first. */
  public List<Run> openAll(List<String> ids) {
    Consumer<ClusterException> tell =
        error -> cluster.notice("listing runs", String.valueOf(error.getMessage()));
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
  public List<JobTracker> jobs(Run run) {
    if (run.isSweep()) {
      return List.of();
    }
    Batch batch = Batch.stored(cluster, run.spec.batch().orElseThrow(), run.stored);
    if (run.spec.kind() != Kind.SCRIPT) {
      return List.of(job(run.spec, batch));
    }
    try {
      return scriptJobs(run.spec, batch, run.stored.scriptJobs());
    } catch (AbortedException e) {
      throw e;
    } catch (ClusterException e) {
      LOG.debug("The jobs of {} cannot be listed: {}", run.spec.id(), e.getMessage());
      return List.of();
    }
  }

  /** Returns the job of a run that has just one, in Berth's wrapper. */
  public JobTracker job(RunSpec run, Batch batch) {
    String folder = batch.folder();
    JobShape shape = run.shapes().get(0);
    JobFacts facts =
        JobFacts.wrapped(run.id(), run.name(), run.kind(), shape, folder, folder + "/output");
    return track(facts, batch.event(cluster.scheduler(), 0, false));
  }

  /**
   * Returns the jobs of a user's own script.
   *
   * @param listing the text of {@code script-jobs}; if it is empty, the scheduler is asked, once
   */
  public List<JobTracker> scriptJobs(RunSpec run, Batch batch, String listing) {
    String text = listing.isEmpty() ? listScriptJobs(batch) : listing;
    List<JobTracker> jobs = new ArrayList<>();
    for (ScriptListing.Entry entry : ScriptListing.read(run.id(), text)) {
      ScriptJob job = entry.job();
      String folder = batch.folder() + entry.place();
      JobFacts facts =
          new JobFacts(
              entry.id(),
              run.name(),
              Kind.SCRIPT,
              run.shapes().get(0),
              folder,
              job.stdout(),
              job.stderr(),
              batch.folder());
      jobs.add(track(facts, new JobEvent.Submitted(batch, job.index(), job.schedulerId(), false)));
    }
    return jobs;
  }

  private String listScriptJobs(Batch batch) {
    Host host = cluster.requireQueueHost(batch.spec());
    String listing =
        ScriptListing.write(cluster.scheduler(batch.spec()).scriptJobs(host, batch.ref()));
    cluster.store().putFile(batch.folder() + "/script-jobs", listing);
    return listing;
  }

  private JobTracker track(JobFacts facts, JobEvent.Submitted event) {
    JobTracker fresh = new JobTracker(cluster.clock(), facts, Optional.empty());
    // The watchers must never see the job without its batch.
    monitor.apply(List.of(fresh), event);
    JobTracker job = monitor.track(fresh);
    monitor.apply(List.of(job), event);
    return job;
  }

  /** Brings jobs up to date and watches those that go on. */
  public void catchUp(List<JobTracker> jobs) {
    monitor.refresh(jobs);
    endCancelled(jobs);
    List<JobTracker> live = jobs.stream().filter(job -> !job.hasEnded()).toList();
    monitor.watch(live);
    if (live.stream().anyMatch(job -> job.batch().isPresent() && job.report().status().isEmpty())) {
      monitor.awaitQuery();
    }
    // It takes two answers to know that a packed point's workers are gone, and it needs new ones.
    if (live.stream()
        .anyMatch(job -> job.isPacked() && !job.hasEnded() && job.report().absences() == 1)) {
      monitor.awaitQuery();
    }
  }

  /**
   * Ends the cancelled jobs whose queue this profile cannot ask, such as another scheduler's, if
   * their markers show that the command will not run. Recording that is left to a client that can.
   */
  public void endCancelled(List<JobTracker> jobs) {
    for (JobTracker job : jobs) {
      Markers markers = job.markers();
      boolean stopped =
          !job.hasStarted()
              || markers
                  .lastExit()
                  .filter(end -> end.stopped() && end.code().isPresent())
                  .isPresent();
      // A user's own script has no wrapper that the marker would stop.
      if (!job.hasEnded()
          && job.facts().hasWrapper()
          && markers.cancelledBy().isPresent()
          && stopped
          && job.batch().filter(in -> cluster.cannotHearOf(in.spec())).isPresent()) {
        EndingResolver endings = new EndingResolver(job.facts(), markers, SchedulerReport.NONE);
        monitor.apply(
            List.of(job),
            new JobEvent.Ended(endings.of(JobState.CANCELLED, markers.cancelledBy().get())));
      }
    }
  }
}
