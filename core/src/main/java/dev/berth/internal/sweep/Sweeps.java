package dev.berth.internal.sweep;

import dev.berth.ClusterException;
import dev.berth.Job;
import dev.berth.JobException;
import dev.berth.NotFoundException;
import dev.berth.Sweep;
import dev.berth.SweepSpec;
import dev.berth.internal.cluster.ClusterContext;
import dev.berth.internal.job.JobMonitor;
import dev.berth.internal.job.JobTracker;
import dev.berth.internal.job.RunLoader;
import dev.berth.internal.job.RunLoader.Run;
import dev.berth.internal.job.UnschedulableCheck;
import dev.berth.internal.rundir.JobShape;
import dev.berth.internal.rundir.RunIds;
import dev.berth.internal.rundir.RunSpec;
import dev.berth.internal.rundir.RunSpec.Kind;
import dev.berth.internal.rundir.RunStore;
import dev.berth.internal.rundir.SpecJson;
import dev.berth.internal.submit.StoredEnvironments;
import dev.berth.internal.submit.SubmitWarnings;
import dev.berth.internal.submit.Submitter;
import dev.berth.internal.sweep.SweepSubmitter.Caller;
import dev.berth.internal.util.Waits;
import java.lang.ref.WeakReference;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Function;

/** Submits and finds the sweeps of one cluster. */
public final class Sweeps {
  private final ClusterContext cluster;
  private final JobMonitor monitor;
  private final Submitter submitter;
  private final UnschedulableCheck unschedulable;
  private final Function<JobTracker, Job> handles;
  private final FeedLoop loop;

  // All handles of a sweep share one state. One that has ended and has no handle may be dropped.
  private final Map<String, WeakReference<SweepFeeder>> known = new HashMap<>();
  private final Map<String, Lock> turns = new ConcurrentHashMap<>();

  public Sweeps(
      ClusterContext cluster,
      JobMonitor monitor,
      Submitter submitter,
      UnschedulableCheck unschedulable,
      Function<JobTracker, Job> handles) {
    this.cluster = cluster;
    this.monitor = monitor;
    this.submitter = submitter;
    this.unschedulable = unschedulable;
    this.handles = handles;
    this.loop = new FeedLoop(cluster);
  }

  public Sweep submit(SweepSpec sweep) {
    SweepDraft draft =
        SweepDraft.of(
            cluster.scheduler(cluster.site()), cluster.site(), sweep, cluster.projects()::sync);
    RunSpec spec = draft.spec();
    draft.notices().forEach(text -> cluster.notice("sweep " + sweep.name(), text));
    draft.environments().values().forEach(cluster.environments()::stageForJob);
    // A dependency that does not exist is an error before anything is written.
    spec.shapes().stream().map(JobShape::after).distinct().forEach(submitter::dependencies);
    draft.files().addAll(draft.submitted().finish(new StoredEnvironments(cluster)::entry));
    cluster.writes().addTo(draft.files());
    if (spec.key().isEmpty()) {
      return handle(createOrResume(draft));
    }
    // A submit that fails removes its sweep, so a second one of the same key waits for its end.
    Lock turn = turns.computeIfAbsent(spec.id(), id -> new ReentrantLock());
    return handle(Waits.locked(turn, () -> createOrResume(draft)));
  }

  private SweepFeeder createOrResume(SweepDraft draft) {
    RunSpec spec = draft.spec();
    String folder = RunStore.folder(cluster.site(), spec.id());
    String origin = SweepDraft.origin(cluster.scheduler().name(), spec);
    Optional<String> earlier = cluster.store().createSweep(folder, origin, draft.files());
    if (earlier.isPresent()) {
      return resume(SpecJson.readRun(earlier.get(), folder + "/spec.json"), spec);
    }
    return start(spec);
  }

  private SweepFeeder start(RunSpec spec) {
    SweepFeeder feeder = feeder(spec, true);
    try {
      feeder.feed(Caller.SUBMIT);
      feeder.state().all().forEach(JobTracker::reportAsNew);
      return feeder;
    } catch (JobException e) {
      throw e;
    } catch (ClusterException e) {
      if (SubmitFailures.isOutage(e) || !feeder.batches().removeIfUnused(e)) {
        throw Submitter.cutShort(
            spec,
            "Sweep %s may be submitted only in part. Attach to it by that id to carry on or to cancel it.",
            e);
      }
      throw e;
    }
  }

  private SweepFeeder resume(RunSpec stored, RunSpec given) {
    if (stored.kind() != Kind.SWEEP) {
      throw SubmitWarnings.keyTaken(stored);
    }
    SubmitWarnings.aboutKey(stored, given)
        .ifPresent(text -> cluster.notice("sweep " + stored.name(), text));
    return feeder(stored, false).resume();
  }

  public Sweep attach(String given) {
    String id = RunIds.checked(given);
    return handle(
        known(id)
            .map(SweepFeeder::resume)
            .filter(same -> !same.state().isGone())
            .orElseGet(() -> feeder(storedSpec(id), false).resume()));
  }

  private Sweep handle(SweepFeeder feeder) {
    return new SweepHandle(
        cluster,
        feeder,
        handles,
        timeout -> new SweepWait(cluster, monitor, unschedulable, feeder, timeout));
  }

  private RunSpec storedSpec(String id) {
    Run run = new RunLoader(cluster, monitor).open(id);
    if (!run.isSweep() || !run.spec().id().equals(id)) {
      throw new NotFoundException(
          id + " is a job, not a sweep. Attach to it with job(id); sweepIds() lists the sweeps.");
    }
    return run.spec();
  }

  /** Returns the point with this id, if its sweep has been read here and still has it. */
  public Optional<JobTracker> knownPoint(String id) {
    String[] parts = id.split("\\.", 2);
    Optional<SweepFeeder> feeder = parts.length == 2 ? known(parts[0]) : Optional.empty();
    if (feeder.isEmpty()) {
      return Optional.empty();
    }
    boolean isUpToDate =
        monitor
            .find(id)
            .filter(job -> job.batch().isPresent() || loop.contains(feeder.get()))
            .isPresent();
    SweepState state = (isUpToDate ? feeder.get() : feeder.get().resume()).state();
    return state.isGone() ? Optional.empty() : state.find(parts[1]);
  }

  /** Returns one point's job. Its sweep is fed from now on, or the job might wait for ever. */
  public JobTracker point(RunSpec sweep, String id) {
    if (id.equals(sweep.id())) {
      throw new NotFoundException(id + " is a sweep, not a job. Attach to it with sweep(id).");
    }
    Optional<JobTracker> job =
        feeder(sweep, false).resume().state().find(id.substring(sweep.id().length() + 1));
    return job.orElseThrow(
        () ->
            new NotFoundException(
                "There is no job %s. Its sweep has %s points, counted from 0; Sweep.jobs() lists them."
                    .formatted(id, sweep.points().size())));
  }

  /** Returns all of a sweep's jobs, up to date. This does not start to feed it. */
  public List<JobTracker> jobs(RunSpec sweep) {
    return refreshed(sweep).all();
  }

  /** Like {@link #jobs}, with only the latest job of each point. */
  public List<JobTracker> latestJobs(RunSpec sweep) {
    return refreshed(sweep).latest().stream().map(PointTry::job).toList();
  }

  private SweepState refreshed(RunSpec sweep) {
    SweepFeeder feeder = feeder(sweep, false);
    feeder.batches().refresh();
    return feeder.state();
  }

  /** Returns what reads and retries the jobs of this job's sweep. */
  public SweepRetries retriesOf(JobTracker job) {
    // A job keeps its sweep from being dropped here.
    SweepFeeder feeder =
        known(job.id().split("\\.", 2)[0]).orElseThrow(() -> SweepRetries.deleted(job));
    return new SweepRetries(cluster, feeder);
  }

  /** Cancels a sweep, without first feeding it. */
  public void cancel(RunSpec sweep) {
    feeder(sweep, false).batches().cancel();
  }

  private synchronized Optional<SweepFeeder> known(String id) {
    return Optional.ofNullable(known.get(id))
        .map(WeakReference::get)
        .filter(feeder -> !feeder.state().isGone());
  }

  private synchronized SweepFeeder feeder(RunSpec spec, boolean isNew) {
    Optional<SweepFeeder> earlier = known(spec.id());
    if (earlier.isPresent() && earlier.get().state().spec().created().equals(spec.created())) {
      return earlier.get();
    }
    // The earlier sweep was deleted, and its key has been used again.
    earlier.ifPresent(old -> old.state().forget());
    SweepState state = new SweepState(cluster, monitor, spec);
    SweepSubmitter batches = new SweepSubmitter(cluster, monitor, submitter, state);
    SweepFeeder feeder = new SweepFeeder(cluster, submitter, loop, batches, state);
    state.open(feeder, () -> loop.wake(feeder), feeder::replaceWorkers, isNew);
    known.values().removeIf(reference -> reference.refersTo(null));
    known.put(spec.id(), new WeakReference<>(feeder));
    return feeder;
  }
}
