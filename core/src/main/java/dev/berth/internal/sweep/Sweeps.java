package dev.berth.internal.sweep;

import dev.berth.ClusterException;
import dev.berth.JobException;
import dev.berth.Sweep;
import dev.berth.SweepSpec;
import dev.berth.internal.cluster.ClusterContext;
import dev.berth.internal.job.JobMonitor;
import dev.berth.internal.job.JobTracker;
import dev.berth.internal.job.RunLoader;
import dev.berth.internal.job.RunLoader.Run;
import dev.berth.internal.rundir.JobShape;
import dev.berth.internal.rundir.RunIds;
import dev.berth.internal.rundir.RunSpec;
import dev.berth.internal.rundir.RunSpec.Kind;
import dev.berth.internal.rundir.RunStore;
import dev.berth.internal.rundir.SpecJson;
import dev.berth.internal.submit.Submissions;
import dev.berth.internal.submit.SubmitWarnings;
import dev.berth.internal.sweep.SweepFeeder.Occasion;
import dev.berth.internal.transport.Host;
import dev.berth.internal.util.Deadline;
import dev.berth.internal.util.Poller;
import java.lang.ref.WeakReference;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/** Submits and finds the sweeps of one cluster, and feeds all that are open from one thread. */
public final class Sweeps {

  // Jobs that end together are replaced in one call, and the scheduler has time to let them go.
  private static final Duration GATHER = Duration.ofSeconds(1);

  private final JobMonitor monitor;
  private final ClusterContext cluster;
  private final Submissions submissions;
  private final Poller poller;
  private final Set<SweepFeeder> hungry = ConcurrentHashMap.newKeySet();
  private final Map<String, Integer> largestArrays = new ConcurrentHashMap<>();
  // The monitor keeps a sweep alive for as long as it watches one of its jobs.
  private final Map<String, WeakReference<SweepFeeder>> known = new HashMap<>();

  public Sweeps(JobMonitor monitor, Submissions submissions) {
    this.monitor = monitor;
    this.cluster = monitor.engine();
    this.submissions = submissions;
    this.poller = new Poller(cluster.clock(), "sweeps", this::step);
  }

  public Sweep submit(SweepSpec sweep) {
    SweepDraft draft = SweepDraft.of(submissions.plans(cluster.hosts().primary()), sweep);
    draft.notices().forEach(text -> cluster.reporter().notice("sweep " + sweep.name(), text));
    draft.environments().forEach(cluster.environments()::stageForJob);
    draft.spec().shapes().stream()
        .map(JobShape::after)
        .distinct()
        .forEach(submissions::dependencies);
    Optional<RunSpec> earlier = create(draft);
    if (earlier.isPresent()) {
      return resume(earlier.get(), draft.spec());
    }
    SweepFeeder feeder = feeder(draft.spec(), false);
    try {
      feed(feeder, Occasion.SUBMIT);
    } catch (JobException e) {
      throw e;
    } catch (ClusterException e) {
      if (SweepFeeder.isOutage(e) || feeder.ledger().hasQueued()) {
        throw unfinished(draft.spec(), e);
      }
      feeder.ledger().forget();
      cluster.store().remove(draft.spec().id());
      throw e;
    }
    return new SweepHandle(monitor, this, feeder);
  }

  /** Makes the run directory, or returns the spec in the one that the key names already. */
  private Optional<RunSpec> create(SweepDraft draft) {
    String folder = RunStore.folder(cluster.hosts().primary(), draft.spec().id());
    cluster.writes().addTo(draft.files());
    return cluster
        .store()
        .createSweep(
            folder, SweepDraft.origin(cluster.scheduler().name(), draft.spec()), draft.files())
        .map(text -> SpecJson.readRun(text, folder + "/spec.json"));
  }

  private Sweep resume(RunSpec stored, RunSpec given) {
    if (stored.kind() != Kind.SWEEP) {
      throw new ClusterException(Submissions.keyTaken(stored));
    }
    if (!stored.command().equals(given.command()) || !stored.points().equals(given.points())) {
      cluster
          .reporter()
          .notice(
              "sweep " + stored.name(),
              "its key names an earlier sweep, with other points or commands. The first of its %s points runs: %s"
                  .formatted(stored.points().size(), stored.command()));
    } else {
      SubmitWarnings.otherRequest(stored, given)
          .ifPresent(text -> cluster.reporter().notice("sweep " + stored.name(), text));
    }
    return new SweepHandle(monitor, this, carryOn(feeder(stored, true)));
  }

  public Sweep attach(String given) {
    String id = RunIds.checked(given);
    SweepFeeder feeder =
        known(id)
            .map(this::carryOn)
            .filter(same -> !same.ledger().isGone())
            .orElseGet(() -> carryOn(feeder(sweepSpec(id), true)));
    return new SweepHandle(monitor, this, feeder);
  }

  private RunSpec sweepSpec(String id) {
    RunSpec spec = RunLoader.open(cluster, id).spec();
    if (spec.kind() != Kind.SWEEP || !spec.id().equals(id)) {
      throw new ClusterException(
          id + " is a job, not a sweep. Attach to it with job(id); sweepIds() lists the sweeps.");
    }
    return spec;
  }

  /** Returns the point with this id, if its sweep has been read here and still has it. */
  public Optional<JobTracker> knownPoint(String id) {
    String[] parts = id.split("\\.", 2);
    Optional<SweepFeeder> feeder = parts.length == 2 ? known(parts[0]) : Optional.empty();
    if (feeder.isEmpty()) {
      return Optional.empty();
    }
    SweepState ledger = feeder.get().ledger();
    boolean cared =
        monitor
            .find(id)
            .filter(job -> job.batch().isPresent() || hungry.contains(feeder.get()))
            .isPresent();
    if (!cared) {
      carryOn(feeder.get());
    }
    return ledger.isGone() ? Optional.empty() : ledger.find(parts[1]);
  }

  /** Returns one point's job. Its sweep is fed from now on, or the job might wait for ever. */
  public JobTracker point(Run sweep, String id) {
    RunSpec spec = sweep.spec();
    if (id.equals(spec.id())) {
      throw new ClusterException(id + " is a sweep, not a job. Attach to it with sweep(id).");
    }
    return carryOn(feeder(spec, true))
        .ledger()
        .find(id.substring(spec.id().length() + 1))
        .orElseThrow(
            () ->
                new ClusterException(
                    "There is no job %s. Its sweep has %s points, counted from 0; Sweep.jobs() lists them."
                        .formatted(id, spec.points().size())));
  }

  /** Returns all of a sweep's jobs, up to date. This does not start to feed it. */
  public List<JobTracker> jobs(Run sweep) {
    SweepFeeder feeder = feeder(sweep.spec(), true);
    feeder.refresh();
    return feeder.ledger().all();
  }

  /** Cancels a sweep, without first feeding it. */
  public void cancel(Run sweep) {
    feeder(sweep.spec(), true).cancel();
  }

  public void close() {
    poller.close();
  }

  public void awaitLastStep(Deadline deadline) {
    poller.awaitLastStep(deadline);
  }

  /** A sweep that cannot be fed from here can still be looked at and cancelled. */
  SweepFeeder carryOn(SweepFeeder feeder) {
    if (!feeder.isActive()) {
      feeder.refresh();
    }
    try {
      feed(feeder, Occasion.CALL);
    } catch (ClusterException e) {
      if (SweepFeeder.isOutage(e)) {
        throw e;
      }
      cluster
          .reporter()
          .notice("sweep " + feeder.ledger().spec().name(), String.valueOf(e.getMessage()));
    }
    return feeder;
  }

  /** Submits what fits now, and leaves the rest to the thread. */
  void feed(SweepFeeder feeder, Occasion occasion) {
    boolean again = occasion != Occasion.SUBMIT;
    try {
      again = feeder.feed(occasion).isPresent();
    } finally {
      if (again && hungry.add(feeder)) {
        poller.stepWithin(GATHER);
        announce(feeder.ledger());
      }
    }
  }

  private void announce(SweepState ledger) {
    int waiting = ledger.waiting().size();
    if (waiting > 0) {
      cluster
          .reporter()
          .notice(
              "sweep " + ledger.spec().name(),
              ("%s of %s points wait for room in the queue%s. They are submitted only while some program has the sweep open:"
                      + " keep this one running, or attach later with cluster.sweep(\"%s\").")
                  .formatted(
                      waiting,
                      ledger.points().size(),
                      ledger.spec().maxParallel().isPresent() ? " or under maxParallel" : "",
                      ledger.spec().id()));
    }
  }

  private Duration step() {
    Duration rest = Deadline.FOREVER;
    for (SweepFeeder feeder : List.copyOf(hungry)) {
      if (feeder.isBusy()) {
        rest = GATHER;
        continue;
      }
      Optional<Duration> own = Optional.of(cluster.duration("queryInterval"));
      try {
        own = feeder.feed(Occasion.BACKGROUND);
        monitor.failures().worked(feeder.ledger().title());
      } catch (RuntimeException e) {
        if (!monitor.closed().isDone()) {
          monitor
              .failures()
              .failed(
                  feeder.ledger().title(),
                  "Berth cannot submit more of it now, and keeps trying.",
                  e);
        }
      }
      if (own.isEmpty()) {
        hungry.remove(feeder);
        // A retry may have come in since the round.
        if (!feeder.ledger().waiting().isEmpty()) {
          hungry.add(feeder);
          own = Optional.of(GATHER);
        }
      }
      rest = Deadline.shorter(rest, own.orElse(rest));
    }
    return rest.compareTo(GATHER) < 0 ? GATHER : rest;
  }

  private void onNews(SweepFeeder feeder) {
    if (hungry.contains(feeder)) {
      poller.stepWithin(GATHER);
    }
  }

  private synchronized Optional<SweepFeeder> known(String id) {
    return Optional.ofNullable(known.get(id))
        .map(WeakReference::get)
        .filter(feeder -> !feeder.ledger().isGone());
  }

  private synchronized SweepFeeder feeder(RunSpec spec, boolean hasPast) {
    Optional<SweepFeeder> earlier = known(spec.id());
    if (earlier.isPresent() && earlier.get().ledger().spec().created().equals(spec.created())) {
      return earlier.get();
    }
    // Its key has been used again since it was deleted.
    earlier.ifPresent(old -> old.ledger().forget());
    SweepFeeder feeder =
        new SweepFeeder(monitor, submissions, spec, this::largestArray, this::onNews);
    feeder.ledger().open(hasPast);
    known.values().removeIf(reference -> reference.refersTo(null));
    known.put(spec.id(), new WeakReference<>(feeder));
    return feeder;
  }

  private int largestArray(Host host) {
    return largestArrays.computeIfAbsent(
        host.name(), name -> cluster.scheduler().maxArraySize(host));
  }

  private static JobException unfinished(RunSpec spec, ClusterException cause) {
    return new JobException(
        spec.id(),
        "Sweep %s may be submitted only in part. Attach to it by that id to carry on or to cancel it. %s"
            .formatted(spec.id(), cause.getMessage()),
        cause.getCause() instanceof InterruptedException ? cause.getCause() : cause);
  }
}
