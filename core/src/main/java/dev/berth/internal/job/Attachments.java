package dev.berth.internal.job;

import dev.berth.ClusterException;
import dev.berth.internal.store.RunIds;
import dev.berth.internal.store.RunSpec;
import dev.berth.internal.store.RunSpec.Kind;
import dev.berth.internal.store.RunStore.Stored;
import dev.berth.internal.store.SpecJson;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Makes jobs out of run directories, whichever program wrote them. */
public final class Attachments {
  private static final Logger LOG = LoggerFactory.getLogger(Attachments.class);

  /** A run directory, read. */
  public record Run(RunSpec spec, Stored stored) {}

  private Attachments() {}

  /** Reads the run directory that an id, also that of a sweep's point, belongs to. */
  public static Run open(Engine engine, String id) {
    return find(engine, id)
        .orElseThrow(
            () ->
                new ClusterException(
                    "There is no "
                        + id.strip()
                        + " in "
                        + engine.store().runs()
                        + " on "
                        + engine.hosts().primary().name()
                        + ". It was deleted or never submitted, or it belongs to a profile with another workDir."));
  }

  static Optional<Run> find(Engine engine, String id) {
    String run = RunIds.checked(id).split("\\.", -1)[0];
    return engine.store().describe(engine.store().runs(), "spec.json", run).stream()
        .map(Attachments::read)
        .findFirst();
  }

  /** Reads every run directory that this release can, oldest first. */
  public static List<Run> openAll(Engine engine) {
    return openAll(engine, id -> {});
  }

  /** Like {@link #openAll(Engine)}, and passes on the id of each run that it cannot read. */
  public static List<Run> openAll(Engine engine, Consumer<String> unreadable) {
    List<Run> runs = new ArrayList<>();
    for (Stored stored : engine.store().describe(engine.store().runs(), "spec.json")) {
      try {
        runs.add(read(stored));
      } catch (ClusterException e) {
        unreadable.accept(stored.folder().substring(stored.folder().lastIndexOf('/') + 1));
        engine.reporter().notice("listing runs", String.valueOf(e.getMessage()));
      }
    }
    runs.sort(Comparator.comparing(run -> run.spec.created()));
    return runs;
  }

  private static Run read(Stored stored) {
    return new Run(SpecJson.readRun(stored.description(), stored.folder() + "/spec.json"), stored);
  }

  /** Returns a run's jobs, not yet {@link #catchUp caught up}. A sweep has none here. */
  public static List<JobTracker> jobs(Monitor monitor, Run run) {
    if (run.spec.kind() == Kind.SWEEP) {
      return List.of();
    }
    Batch batch = Batch.stored(monitor.engine(), run.spec.batch().orElseThrow(), run.stored);
    if (run.spec.kind() != Kind.SCRIPT) {
      return List.of(tracker(monitor, run.spec, batch));
    }
    try {
      return OwnScripts.trackers(monitor, run.spec, batch, run.stored.scriptJobs());
    } catch (ClusterException e) {
      LOG.debug("The jobs of {} cannot be listed: {}", run.spec.id(), e.getMessage());
      return List.of();
    }
  }

  /** Brings jobs up to date and watches those that go on. */
  public static void catchUp(Monitor monitor, List<JobTracker> jobs) {
    monitor.refresh(unfinished(jobs));
    List<JobTracker> live = unfinished(jobs);
    monitor.watch(live);
    if (live.stream().anyMatch(job -> job.batch().isPresent() && !job.wasHeardOf())) {
      monitor.awaitQuery();
    }
  }

  static JobTracker track(Monitor monitor, RunSpec spec, Batch batch, boolean hasPast) {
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

  private static JobTracker tracker(Monitor monitor, RunSpec spec, Batch batch) {
    JobTracker job =
        new JobTracker(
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
