package dev.berth.internal.sweep;

import static java.util.stream.Collectors.toSet;

import dev.berth.ClusterException;
import dev.berth.JobState;
import dev.berth.RefusedException;
import dev.berth.internal.cluster.ClusterContext;
import dev.berth.internal.job.Batch;
import dev.berth.internal.job.Cancellation;
import dev.berth.internal.job.JobMonitor;
import dev.berth.internal.job.JobTracker;
import dev.berth.internal.job.LeftoverJobs;
import dev.berth.internal.rundir.BatchSpec;
import dev.berth.internal.rundir.JobShape;
import dev.berth.internal.rundir.Markers.Ending;
import dev.berth.internal.submit.BatchRequest;
import dev.berth.internal.submit.Dependencies;
import dev.berth.internal.submit.Submitter;
import dev.berth.internal.submit.Submitter.Receipt;
import dev.berth.internal.submit.Submitter.Result;
import dev.berth.internal.transport.Host;
import dev.berth.internal.util.Waits;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Supplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Makes a sweep's changes on the cluster, one at a time, and enters them in its state. */
final class SweepSubmitter {
  private static final Logger LOG = LoggerFactory.getLogger(SweepSubmitter.class);

  /** On whose behalf points are submitted. */
  enum Caller {
    /** The sweep is new, so a refusal before anything is queued is thrown. */
    SUBMIT,
    /** A user waits for the call. */
    USER,
    /** Nobody waits, so no query is added to the monitor's. */
    BACKGROUND
  }

  private final ClusterContext cluster;
  private final JobMonitor monitor;
  private final Submitter submitter;
  private final SweepState state;

  // It is held for one call at a time, and is fair, so that a cancel gets in between two calls.
  private final ReentrantLock lock = new ReentrantLock(true);
  private final Set<String> dismissed = ConcurrentHashMap.newKeySet();
  private volatile boolean active;

  SweepSubmitter(
      ClusterContext cluster, JobMonitor monitor, Submitter submitter, SweepState state) {
    this.cluster = cluster;
    this.monitor = monitor;
    this.submitter = submitter;
    this.state = state;
  }

  /** Lets this client submit. Until then it only reads and cancels. */
  void activate() {
    active = true;
  }

  boolean isActive() {
    return active;
  }

  boolean isBusy() {
    return lock.isLocked();
  }

  /** Reads the run directory. If active, it also finishes a batch that was left half done. */
  void refresh() {
    locked(
        () -> {
          Optional<BatchSpec> open = state.read();
          while (active && open.isPresent()) {
            finish(open.get());
            open = state.read();
          }
          return true;
        });
  }

  private void finish(BatchSpec batch) {
    // This throws if the batch names a point that the sweep lacks.
    state.jobs(batch.points());
    Host host = cluster.requireQueueHost(batch);
    BatchRequest request =
        request(new ArrayPlan(batch.points(), batch.maxParallel(), batch.workers()));
    enter(host, submitter.finish(host, request, batch), Caller.USER);
  }

  /** Removes a new sweep whose submit has failed. Returns false if some of it may be queued. */
  boolean removeIfUnused(ClusterException failure) {
    try {
      return locked(
          () -> {
            boolean isInUse = state.hasQueued() || isInUseByKey(failure);
            // If it is gone, the folder may be a later sweep's.
            if (!isInUse && !state.isGone()) {
              remove(failure);
            }
            return !isInUse;
          });
    } catch (ClusterException e) {
      failure.addSuppressed(e);
      return false;
    }
  }

  /** A folder that stays behind does not change that nothing is queued. */
  private void remove(ClusterException failure) {
    state.forget();
    try {
      cluster.store().remove(state.spec().id());
    } catch (ClusterException e) {
      failure.addSuppressed(e);
    }
  }

  /** Another client with the same key may have queued a batch, or be about to. */
  private boolean isInUseByKey(ClusterException failure) {
    if (state.spec().key().isEmpty()) {
      return false;
    }
    boolean isUnderWay = state.read().isPresent() && !(failure instanceof RefusedException);
    return isUnderWay || state.hasQueued();
  }

  /** Like {@link #refresh}, for a cancel, which a batch that cannot be finished must not hinder. */
  void locateJobs() {
    try {
      refresh();
    } catch (ClusterException e) {
      if (SubmitFailures.isOutage(e)) {
        throw e;
      }
      LOG.debug("Cannot read all of {}: {}", state.folder(), e.getMessage());
    }
  }

  /**
   * Submits an array as the batch with this number. Returns nothing if the plan is out of date,
   * since another batch has the number or one of the jobs has ended.
   */
  Optional<Receipt> submit(
      Host host, ArrayPlan array, int number, Dependencies after, Caller caller) {
    return locked(
        () -> {
          if (state.nextBatch() != number
              || state.jobs(array.names()).stream().anyMatch(JobTracker::hasEnded)) {
            return Optional.empty();
          }
          BatchRequest request = request(array);
          if (after.failure().isPresent()) {
            endWaiting(array.names(), after.failure().get());
            return Optional.empty();
          }
          Receipt receipt = submitter.submit(host, request, after);
          enter(host, receipt, caller);
          if (!receipt.own()) {
            refresh();
          }
          return Optional.of(receipt).filter(Receipt::own);
        });
  }

  private BatchRequest request(ArrayPlan array) {
    return state.changes().request(cluster.site(), state.nextBatch(), array);
  }

  private void enter(Host host, Receipt receipt, Caller caller) {
    Batch batch = receipt.batch();
    if (receipt.result() == Result.QUEUED) {
      List<JobTracker> jobs = state.enter(batch, caller == Caller.BACKGROUND);
      // The jobs were watched before the call, so there are no markers to catch up on.
      monitor.watch(List.of());
      // A job that was cancelled during the call would wait for its turn only to leave.
      List<String> cancelled =
          jobs.stream()
              .filter(job -> job.hasEnded() && !job.hasStarted() && !job.isPacked())
              .flatMap(job -> job.ref().schedulerId().stream())
              .toList();
      if (!cancelled.isEmpty()) {
        cluster.scheduler(batch.spec()).cancel(cluster.requireQueueHost(batch.spec()), cancelled);
      }
      return;
    }
    String refusal = receipt.refusal(host);
    if (receipt.result() == Result.REFUSED) {
      if (caller == Caller.SUBMIT && !state.hasQueued()) {
        throw new RefusedException(refusal);
      }
      // The scheduler would refuse every other point of this shape too, so it is not asked again.
      endWaiting(batch.spec().points(), Ending.beforeStart(JobState.FAILED, refusal));
      cluster.notice(state.subject(), "some points have failed. " + refusal);
    }
    if (receipt.result() != Result.WITHDRAWN) {
      cluster.store().putFile(batch.folder() + "/withdrawn", refusal + "\n");
    }
    state.skipBatch();
  }

  /** Ends the waiting jobs that have the shape of any of these. */
  private void endWaiting(List<String> like, Ending ending) {
    Set<JobShape> shapes =
        state.jobs(like).stream().map(job -> job.facts().shape()).collect(toSet());
    monitor.end(
        state.waiting().stream().filter(job -> shapes.contains(job.facts().shape())).toList(),
        ending);
  }

  /** Cancels the workers that still wait in the queue although their points have all ended. */
  void dismissWorkers() {
    List<JobTracker> finished = new ArrayList<>();
    Batch.group(state.all().stream().filter(JobTracker::isPacked))
        .forEach(
            (batch, points) -> {
              if (points.stream().allMatch(JobTracker::hasEnded) && dismissed.add(batch)) {
                finished.addAll(points);
              }
            });
    new LeftoverJobs(cluster).dismissWorkers(finished);
  }

  /** Cancels every job, and submits none of them meanwhile. */
  void cancel() {
    locked(
        () -> {
          locateJobs();
          boolean anyWaited = !state.waiting().isEmpty();
          new Cancellation(cluster, monitor).cancel(state.all());
          // A client that died before it learnt a batch's fate may have left its jobs running.
          Optional<BatchSpec> open = anyWaited ? state.read() : Optional.empty();
          if (open.isPresent()) {
            Host host = cluster.requireQueueHost(open.get());
            cluster.scheduler(open.get()).cancelNamed(host, List.of(open.get().jobName()));
          }
          monitor.refresh(state.waiting());
          return true;
        });
  }

  /** Returns the latest job of each point that has ended without success, up to date. */
  List<PointTry> failed() {
    refresh();
    if (state.isGone()) {
      throw state.error("was deleted. Submit it anew.");
    }
    return state.latest().stream()
        .filter(last -> last.job().hasEnded() && last.job().state() != JobState.SUCCEEDED)
        .toList();
  }

  /** Asks for a new job for each point that has ended without success, and returns these. */
  List<JobTracker> requestRetries() {
    return locked(
        () -> {
          List<String> names = failed().stream().map(PointTry::nextName).toList();
          if (!names.isEmpty()) {
            state.checkScheduler();
            cluster.store().requestRetries(state.folder(), names);
          }
          return state.jobs(names);
        });
  }

  <T> T locked(Supplier<T> work) {
    return Waits.locked(lock, work);
  }
}
