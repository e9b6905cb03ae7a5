package dev.berth.internal.sweep;

import dev.berth.ClusterException;
import dev.berth.ConnectionException;
import dev.berth.JobException;
import dev.berth.JobState;
import dev.berth.internal.cluster.ClusterContext;
import dev.berth.internal.job.Cancellation;
import dev.berth.internal.job.JobMonitor;
import dev.berth.internal.job.JobTracker;
import dev.berth.internal.rundir.BatchSpec;
import dev.berth.internal.rundir.JobShape;
import dev.berth.internal.rundir.RunFiles;
import dev.berth.internal.rundir.RunSpec;
import dev.berth.internal.submit.Dependencies;
import dev.berth.internal.submit.Submissions;
import dev.berth.internal.submit.Submitter.Receipt;
import dev.berth.internal.submit.Submitter.Rejection;
import dev.berth.internal.submit.WrapperSettings;
import dev.berth.internal.sweep.SweepState.Entry;
import dev.berth.internal.transport.Host;
import dev.berth.internal.util.Deadline;
import dev.berth.internal.util.Waits;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.function.ToIntFunction;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Hands one sweep's jobs to the scheduler, as far as the queue and maxParallel have room. */
final class SweepFeeder {
  private static final Logger LOG = LoggerFactory.getLogger(SweepFeeder.class);
  // Refill only when the free slots reach a quarter of the pending jobs, to save calls.
  private static final int PENDING_PER_PLACE = 4;

  /** On whose behalf a round is made. */
  enum Occasion {
    /** The sweep is new: a refusal before anything is queued is the caller's error. */
    SUBMIT,
    /** A user waits for the round. */
    CALL,
    /** Nobody waits, so the round adds no query to the monitor's. */
    BACKGROUND
  }

  private final JobMonitor monitor;
  private final ClusterContext cluster;
  private final Submissions submissions;
  private final ToIntFunction<Host> largestArray;
  private final RunSpec spec;
  private final SweepState ledger;
  private final SweepSubmitter handover;
  private final SubmitFailures obstacles;
  // It is held for one call at a time, and is fair, so that a cancel gets in between two calls.
  private final ReentrantLock lock = new ReentrantLock(true);
  private final Map<String, LearnedJobLimit> ceilings = new HashMap<>();
  private volatile boolean active;

  /** Makes a feeder that only reads, until its first {@link #feed}. */
  SweepFeeder(
      JobMonitor monitor,
      Submissions submissions,
      RunSpec spec,
      ToIntFunction<Host> largestArray,
      Consumer<SweepFeeder> onNews) {
    this.monitor = monitor;
    this.cluster = monitor.engine();
    this.submissions = submissions;
    this.largestArray = largestArray;
    this.spec = spec;
    this.ledger = new SweepState(monitor, spec, () -> onNews.accept(this), this::locate);
    this.obstacles = new SubmitFailures(cluster, spec);
    this.handover = new SweepSubmitter(monitor, submissions, ledger);
  }

  SweepState ledger() {
    return ledger;
  }

  boolean isBusy() {
    return lock.isLocked();
  }

  boolean isActive() {
    return active;
  }

  /** Returns why the waiting points cannot be submitted, if waiting does not help. */
  Optional<ClusterException> lastingTrouble() {
    return obstacles.lasting();
  }

  /** Reads the run directory. If active, it also finishes a batch that was left half done. */
  void refresh() {
    locked(
        () -> {
          Optional<BatchSpec> unsettled = ledger.read();
          while (active && unsettled.isPresent()) {
            handover.send(
                cluster.requireQueueHost(unsettled.get()),
                unsettled.get(),
                new RunFiles(),
                Occasion.CALL);
            unsettled = ledger.read();
          }
          return true;
        });
  }

  /** Cancels every job, and submits none of them meanwhile. */
  void cancel() {
    locked(
        () -> {
          locate();
          boolean anyWaited = !ledger.waiting().isEmpty();
          Cancellation.cancel(monitor, ledger.all());
          if (anyWaited) {
            cancelUnsettled();
          }
          monitor.refresh(ledger.waiting());
          return true;
        });
  }

  /** A client that died before it learnt a batch's fate may have left its jobs running. */
  private void cancelUnsettled() {
    ledger
        .read()
        .ifPresent(
            batch ->
                cluster
                    .scheduler(batch)
                    .cancelNamed(cluster.requireQueueHost(batch), List.of(batch.jobName())));
  }

  /** A batch that cannot be settled, as on a full disk, must not keep the others from stopping. */
  private void locate() {
    try {
      refresh();
    } catch (ClusterException e) {
      if (isOutage(e)) {
        throw e;
      }
      LOG.debug("Cannot read all of {}: {}", ledger.folder(), e.getMessage());
    }
  }

  static boolean isOutage(ClusterException error) {
    return error instanceof ConnectionException || error.getCause() instanceof InterruptedException;
  }

  /** Asks for a new job for each point that has not succeeded, and returns these. */
  List<JobTracker> requestRetries() {
    return locked(
        () -> {
          refresh();
          if (ledger.isGone()) {
            throw new JobException(
                spec.id(), ledger.title() + " was deleted. Submit it anew.", null);
          }
          List<PointTry> retries =
              ledger.latest().stream()
                  .filter(
                      last ->
                          last.job().state().isFinal() && last.job().state() != JobState.SUCCEEDED)
                  .map(Entry::slot)
                  .map(slot -> new PointTry(slot.point(), slot.retry() + 1, slot.shape()))
                  .toList();
          if (!retries.isEmpty()) {
            checkScheduler();
          }
          return retries.isEmpty() ? List.of() : ledger.request(retries);
        });
  }

  /** Submits what fits now. Returns how long to rest if no job ends, or nothing if none waits. */
  Optional<Duration> feed(Occasion occasion) {
    active = true;
    try {
      if (occasion != Occasion.SUBMIT) {
        refresh();
      }
      boolean more = true;
      while (more) {
        more = round(occasion);
      }
      obstacles.worked();
    } catch (RuntimeException e) {
      obstacles.failed(e);
      throw e;
    } finally {
      tellWaitingPoints();
    }
    Optional<ClusterException> refusal = obstacles.noJobAllowed();
    if (refusal.isPresent() && occasion == Occasion.SUBMIT && !ledger.hasQueued()) {
      throw refusal.get();
    }
    if (ledger.waiting().isEmpty()) {
      return Optional.empty();
    }
    // Room that other jobs leave shows only in a count of the queue.
    Duration recount =
        cluster.scheduler().cheapToQuery()
            ? Duration.ofSeconds(3)
            : cluster.duration("queryInterval").dividedBy(4);
    return Optional.of(
        locked(
            () ->
                ceilings.values().stream()
                    .map(LearnedJobLimit::untilProbe)
                    .reduce(recount, Deadline::shorter)));
  }

  /** A point's futures fail for good on this, so not while a login or a job's end may help. */
  private void tellWaitingPoints() {
    Optional<String> why =
        obstacles
            .lasting()
            .filter(trouble -> !isOutage(trouble) && new Backlog(ledger.latest()).live() == 0)
            .map(Throwable::getMessage);
    ledger.waiting().forEach(job -> job.cannotBeSubmitted(why));
  }

  /** Offers the first host with room its part, and tells whether another round may do more. */
  private boolean round(Occasion occasion) {
    int number = locked(ledger::nextBatch);
    Backlog load = new Backlog(ledger.latest());
    int lanes = spec.maxParallel().orElse(Integer.MAX_VALUE) - load.lanes();
    if (load.waiting().isEmpty() || lanes <= 0) {
      return false;
    }
    checkScheduler();
    Dependencies after = handover.dependencies(shape(load.waiting().get(0)));
    for (Host host : submissions.candidates(after)) {
      int live = load.live(batch -> cluster.isInQueueOf(host, batch));
      int count = portion(load, room(host, live, load.waiting().size(), occasion), lanes);
      if (count == 0) {
        continue;
      }
      int largest = count == 1 ? 1 : Math.max(1, largestArray.applyAsInt(host));
      for (ArrayPlan array : ArrayPlan.cut(load.waiting().subList(0, count), largest, lanes)) {
        if (!offer(host, array, number++, live, occasion)) {
          break;
        }
        live += array.slots().size();
      }
      return true;
    }
    return false;
  }

  private int room(Host host, int live, int wanted, Occasion occasion) {
    int learned = locked(() -> ceiling(host).room(live, wanted));
    return learned == 0
        ? 0
        : submissions
            .room()
            .room(
                host,
                learned,
                name -> name.endsWith("." + spec.id()),
                live,
                occasion == Occasion.BACKGROUND);
  }

  /** Returns how many of the waiting jobs to submit now. */
  private int portion(Backlog load, int room, int lanes) {
    if (spec.maxParallel().isEmpty()) {
      boolean worthACall =
          room == load.waiting().size() || room * PENDING_PER_PLACE >= load.pending();
      return worthACall ? room : 0;
    }
    // An array's throttle is fixed at submit, so size the array by its share of maxParallel.
    double share = (double) lanes / spec.maxParallel().getAsInt();
    return Math.min(room, (int) Math.ceil(share * (room + load.live())));
  }

  /** Tells whether the piece was queued as planned, so that the rest of the plan still holds. */
  private boolean offer(Host planned, ArrayPlan array, int number, int live, Occasion occasion) {
    JobShape shape = spec.shapes().get(array.shape());
    Dependencies after = handover.dependencies(shape);
    Host host =
        after.waiting().isEmpty() ? planned : submissions.candidates(after).iterator().next();
    WrapperSettings plans = submissions.plans(host);
    BatchSpec mine = plans.newBatch(spec, array.names(), array.maxParallel());
    return locked(
        () -> {
          if (ledger.nextBatch() != number
              || ledger.members(mine).stream().anyMatch(job -> job.state().isFinal())) {
            return false;
          }
          if (after.failure().isPresent()) {
            handover.endWaiting(shape, after.failure().get());
            return false;
          }
          RunFiles files = SweepDraft.batchFiles(plans, spec, shape, mine, number, after.refs());
          Receipt receipt = handover.send(host, mine, files, occasion);
          if (!receipt.batch().spec().equals(mine)) {
            refresh();
            return false;
          }
          int size = array.slots().size();
          if (receipt.rejection().isEmpty()) {
            obstacles.took();
            ceiling(planned).took(live + size);
            return true;
          }
          Rejection rejection = receipt.rejection().get();
          boolean askAgain =
              rejection.forLackOfRoom()
                  && live == 0
                  && size == 1
                  && obstacles.refusedOne(host, rejection);
          if (!askAgain && (rejection.forLackOfRoom() || rejection.withdrawn())) {
            ceiling(planned).refused(live, size);
          }
          return false;
        });
  }

  private void checkScheduler() {
    if (!ledger.scheduler().equals(cluster.scheduler().name())) {
      throw new JobException(
          spec.id(),
          "%s belongs to %s, and this profile uses %s. To submit more of it, connect with a profile for %2$s."
              .formatted(ledger.title(), ledger.scheduler(), cluster.scheduler().name()),
          null);
    }
  }

  private JobShape shape(PointTry slot) {
    return spec.shapes().get(slot.shape());
  }

  private LearnedJobLimit ceiling(Host host) {
    return ceilings.computeIfAbsent(
        host.name(),
        name ->
            new LearnedJobLimit(
                cluster.clock(), cluster.duration("queryInterval").multipliedBy(10)));
  }

  private <T> T locked(Supplier<T> work) {
    try {
      lock.lockInterruptibly();
    } catch (InterruptedException e) {
      throw Waits.interrupted(e);
    }
    try {
      return work.get();
    } finally {
      lock.unlock();
    }
  }
}
