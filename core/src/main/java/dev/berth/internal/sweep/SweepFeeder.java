package dev.berth.internal.sweep;

import dev.berth.ClusterException;
import dev.berth.internal.cluster.ClusterContext;
import dev.berth.internal.job.JobTracker;
import dev.berth.internal.rundir.After;
import dev.berth.internal.rundir.JobShape;
import dev.berth.internal.rundir.RunSpec;
import dev.berth.internal.rundir.Workers;
import dev.berth.internal.submit.Dependencies;
import dev.berth.internal.submit.Submitter;
import dev.berth.internal.submit.Submitter.Receipt;
import dev.berth.internal.submit.Submitter.Result;
import dev.berth.internal.sweep.SweepSubmitter.Caller;
import dev.berth.internal.transport.Host;
import dev.berth.internal.util.Deadline;
import dev.berth.internal.util.RepeatedFailures;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Predicate;

/** Decides which of a sweep's points to submit, as far as the queue and maxParallel have room. */
final class SweepFeeder implements FeedLoop.Task, JobTracker.Owner {
  // Refill only when the free slots reach a quarter of the pending jobs, to save calls.
  private static final int PENDING_PER_SLOT = 4;

  private final ClusterContext cluster;
  private final Submitter submitter;
  private final FeedLoop loop;
  private final SweepSubmitter batches;
  private final SweepState state;
  private final RunSpec spec;
  private final SubmitFailures failures;
  private final RepeatedFailures backgroundFailures;
  private final Map<String, LearnedJobLimit> learnedLimits = new ConcurrentHashMap<>();
  private volatile Optional<String> whyNotSubmitted = Optional.empty();

  SweepFeeder(
      ClusterContext cluster,
      Submitter submitter,
      FeedLoop loop,
      SweepSubmitter batches,
      SweepState state) {
    this.cluster = cluster;
    this.submitter = submitter;
    this.loop = loop;
    this.batches = batches;
    this.state = state;
    this.spec = state.spec();
    this.failures = new SubmitFailures(cluster, state.subject());
    this.backgroundFailures = new RepeatedFailures(cluster.reporter());
  }

  SweepState state() {
    return state;
  }

  Submitter submitter() {
    return submitter;
  }

  SweepSubmitter batches() {
    return batches;
  }

  /** Returns why the waiting points cannot be submitted, if waiting does not help. */
  Optional<ClusterException> lastingFailure() {
    return failures.lasting();
  }

  @Override
  public void locateJobs() {
    batches.locateJobs();
  }

  @Override
  public Optional<String> whyNotSubmitted() {
    return whyNotSubmitted;
  }

  @Override
  public boolean needsFeeding() {
    return failures.lastRoundFailed() || !state.waiting().isEmpty();
  }

  /**
   * Like {@link #feed}, but a sweep that cannot be fed from here can still be read and cancelled.
   */
  SweepFeeder resume() {
    if (!batches.isActive()) {
      batches.refresh();
    }
    try {
      feed(Caller.USER);
      batches.dismissWorkers();
    } catch (ClusterException e) {
      if (SubmitFailures.isOutage(e)) {
        throw e;
      }
      cluster.notice(state.subject(), String.valueOf(e.getMessage()));
    }
    return this;
  }

  /** Submits what fits now, and leaves the rest to the background. */
  void feed(Caller caller) {
    boolean again = caller != Caller.SUBMIT;
    try {
      submitWhatFits(caller);
      again = !state.waiting().isEmpty();
    } finally {
      if (again && loop.add(this)) {
        sayThatPointsWait();
      }
    }
  }

  /** Has new workers submitted for points whose own have died. It returns at once. */
  void replaceWorkers() {
    if (batches.isActive()) {
      loop.add(this);
    }
  }

  private void sayThatPointsWait() {
    int waiting = state.waiting().size();
    if (waiting > 0) {
      String limit = spec.maxParallel().isPresent() ? " or under maxParallel" : "";
      String text =
          "%s of %s points wait for room in the queue%s. They are submitted only while some program has the sweep open: keep this one running, or attach later with cluster.sweep(\"%s\").";
      cluster.notice(
          state.subject(), text.formatted(waiting, spec.points().size(), limit, spec.id()));
    }
  }

  @Override
  public Duration feedInBackground() {
    if (batches.isBusy()) {
      return FeedLoop.GATHER;
    }
    Duration interval = cluster.duration("queryInterval");
    try {
      submitWhatFits(Caller.BACKGROUND);
      backgroundFailures.worked(state.title());
    } catch (RuntimeException e) {
      backgroundFailures.failed(
          state.title(), "Berth cannot submit more of it now, and keeps trying.", e);
      return interval;
    }
    // Room that other jobs leave shows only in a count of the queue.
    Duration recount =
        cluster.scheduler().cheapToQuery() ? Duration.ofSeconds(3) : interval.dividedBy(4);
    return learnedLimits.values().stream()
        .map(LearnedJobLimit::untilProbe)
        .reduce(recount, Deadline::shorter);
  }

  private void submitWhatFits(Caller caller) {
    batches.activate();
    try {
      if (caller != Caller.SUBMIT) {
        batches.refresh();
      }
      boolean more = true;
      while (more) {
        more = round(caller);
      }
      failures.worked();
    } catch (RuntimeException e) {
      failures.failed(e);
      throw e;
    } finally {
      // A point's futures fail for good on this, so not while a login or a job's end may help.
      Optional<ClusterException> lasting =
          failures.lasting().filter(error -> !SubmitFailures.isOutage(error));
      whyNotSubmitted =
          lasting
              .filter(error -> new Backlog(state.latest()).live() == 0)
              .map(Throwable::getMessage);
    }
    Optional<ClusterException> refusal = failures.noJobAllowed();
    if (refusal.isPresent() && caller == Caller.SUBMIT && !state.hasQueued()) {
      throw refusal.get();
    }
  }

  /** Submits to the first host that has room, and tells whether another round may do more. */
  private boolean round(Caller caller) {
    int number = batches.locked(state::nextBatch);
    Backlog backlog = new Backlog(state.latest());
    List<PointTry> waiting = backlog.waiting();
    int parallelism = spec.maxParallel().orElse(Integer.MAX_VALUE) - backlog.parallelism();
    if (waiting.isEmpty() || parallelism <= 0) {
      return false;
    }
    state.checkScheduler();
    for (Host host : dependencies(waiting.get(0).name()).candidateHosts(cluster)) {
      int live = backlog.live(batch -> cluster.isInQueueOf(host, batch));
      List<ArrayPlan> arrays =
          spec.workers().isPresent()
              ? planWorkers(host, waiting, live, parallelism, caller)
              : planArrays(host, backlog, live, parallelism, caller);
      if (arrays.isEmpty()) {
        continue;
      }
      for (ArrayPlan array : arrays) {
        if (!offer(host, array, number++, live, caller)) {
          break;
        }
        live += array.jobs();
      }
      return true;
    }
    return false;
  }

  private List<ArrayPlan> planArrays(
      Host host, Backlog backlog, int live, int parallelism, Caller caller) {
    List<PointTry> waiting = backlog.waiting();
    int count = howMany(backlog, room(host, live, waiting.size(), caller), parallelism);
    List<String> names = waiting.subList(0, count).stream().map(PointTry::name).toList();
    return ArrayPlan.cut(names, state.changes()::variant, largest(host, count), parallelism);
  }

  /** Packs all points that wait for the same jobs as the first, into as many workers as fit. */
  private List<ArrayPlan> planWorkers(
      Host host, List<PointTry> waiting, int live, int parallelism, Caller caller) {
    Workers asked = spec.workers().orElseThrow();
    After after = waiting.get(0).job().facts().shape().after();
    List<PointTry> points =
        waiting.stream().filter(it -> it.job().facts().shape().after().equals(after)).toList();
    List<JobShape> shapes = points.stream().map(it -> it.job().facts().shape()).distinct().toList();
    int atOnce = Math.min(points.size(), parallelism);
    int wanted = Packing.workersFor(asked, shapes, atOnce);
    int count = room(host, live, wanted, caller);
    int round =
        points.stream()
            .flatMap(point -> point.job().batch().stream())
            .mapToInt(earlier -> earlier.spec().round() + 1)
            .max()
            .orElse(0);
    if (count > 0 && count < wanted) {
      cluster.notice(
          state.subject(),
          "the limit on queued jobs leaves room for %d of its %d workers."
              .formatted(count, wanted));
    }
    Packing.aboutIdleGpus(asked.resources(), count, shapes, atOnce)
        .ifPresent(text -> cluster.notice(state.subject(), text));
    return ArrayPlan.pack(
        points.stream().map(PointTry::name).toList(),
        new Workers(asked.resources(), count, round),
        largest(host, count),
        parallelism);
  }

  private int largest(Host host, int jobs) {
    return jobs <= 1 ? 1 : submitter.maxArraySize(host);
  }

  private Dependencies dependencies(String job) {
    return submitter.dependencies(state.unmet(job));
  }

  private int room(Host host, int live, int wanted, Caller caller) {
    int learned = learnedLimit(host).room(live, wanted);
    Predicate<String> own = name -> name.endsWith("." + spec.id());
    boolean inBackground = caller == Caller.BACKGROUND;
    return learned == 0 ? 0 : submitter.limit().room(host, learned, own, live, inBackground);
  }

  /** Returns how many of the waiting jobs to submit now. */
  private int howMany(Backlog backlog, int room, int parallelism) {
    if (spec.maxParallel().isEmpty()) {
      boolean worthACall =
          room == backlog.waiting().size() || room * PENDING_PER_SLOT >= backlog.pending();
      return worthACall ? room : 0;
    }
    // An array's throttle is fixed at submit, so size the array by its share of maxParallel.
    double share = (double) parallelism / spec.maxParallel().getAsInt();
    return Math.min(room, (int) Math.ceil(share * (room + backlog.live())));
  }

  /** Tells whether the array was queued as planned, so that the rest of the plan still holds. */
  private boolean offer(Host planned, ArrayPlan array, int number, int live, Caller caller) {
    Dependencies after = dependencies(array.names().get(0));
    Host host =
        after.waiting().isEmpty() ? planned : after.candidateHosts(cluster).iterator().next();
    int size = array.jobs();
    // The next round, on any thread, must know what this one has learnt of the limit.
    return batches.locked(
        () -> {
          Optional<Receipt> receipt = batches.submit(host, array, number, after, caller);
          if (receipt.isEmpty() || receipt.get().result() == Result.REFUSED) {
            return false;
          }
          if (receipt.get().result() == Result.QUEUED) {
            failures.took();
            learnedLimit(planned).took(live + size);
            return true;
          }
          boolean noRoomForOne = receipt.get().result() == Result.FULL && live == 0 && size == 1;
          if (!(noRoomForOne && failures.shouldAskAgain(host, receipt.get()))) {
            learnedLimit(planned).refused(live, size);
          }
          return false;
        });
  }

  private LearnedJobLimit learnedLimit(Host host) {
    Duration longestPause = cluster.duration("queryInterval").multipliedBy(10);
    return learnedLimits.computeIfAbsent(
        host.name(), name -> new LearnedJobLimit(cluster.clock(), longestPause));
  }
}
