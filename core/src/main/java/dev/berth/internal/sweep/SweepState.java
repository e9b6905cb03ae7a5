package dev.berth.internal.sweep;

import dev.berth.JobException;
import dev.berth.JobState;
import dev.berth.Point;
import dev.berth.internal.cluster.ClusterContext;
import dev.berth.internal.job.Batch;
import dev.berth.internal.job.JobFacts;
import dev.berth.internal.job.JobMonitor;
import dev.berth.internal.job.JobTracker;
import dev.berth.internal.job.RunLoader;
import dev.berth.internal.rundir.BatchSpec;
import dev.berth.internal.rundir.Markers.Ending;
import dev.berth.internal.rundir.RunSpec;
import dev.berth.internal.rundir.RunSpec.Kind;
import dev.berth.internal.rundir.RunSpec.PointSpec;
import dev.berth.internal.rundir.RunStore;
import dev.berth.internal.rundir.RunStore.Stored;
import dev.berth.internal.rundir.SpecJson;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicReferenceArray;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;

/**
 * A sweep's jobs, and the batch that each is in, as far as its run directory has been read.
 *
 * <p>Batches are numbered without gaps, and a batch's folder appears whole or not at all. A client
 * makes the next one only when it knows the fate of all before it, so of two that feed at once one
 * loses the number, reads what the other submitted, and plans again.
 *
 * <p>Any thread may look. One that reads the cluster or enters a batch holds the feeder's lock.
 */
final class SweepState {
  private static final Pattern NAME = Pattern.compile("(0|[1-9]\\d{0,5})(?:\\.([1-9]\\d{0,5}))?");

  /** A job with its place in the sweep. */
  record Entry(PointTry slot, JobTracker job) {
    /** Tells whether it has yet to be handed to the scheduler. */
    boolean waits() {
      return job.batch().isEmpty() && !job.state().isFinal();
    }
  }

  private final JobMonitor monitor;
  private final ClusterContext cluster;
  private final RunSpec spec;
  private final String folder;
  private final List<Point> points;
  private final StateCounts tally;
  private final Runnable onNews;
  private final Runnable locator;
  private final Map<String, JobTracker> jobs = new ConcurrentHashMap<>();
  private final AtomicReferenceArray<Entry> latest;
  private final List<JobTracker> unread = new ArrayList<>();
  private String scheduler;
  private int settledBatches;
  private volatile boolean gone;

  /**
   * Starts with no batch known.
   *
   * @param onNews runs, and must return at once, when there may be more to submit or to read
   * @param locator reads the run directory anew
   */
  SweepState(JobMonitor monitor, RunSpec spec, Runnable onNews, Runnable locator) {
    this.monitor = monitor;
    this.cluster = monitor.engine();
    this.spec = spec;
    this.folder = RunStore.folder(cluster.hosts().primary(), spec.id());
    this.points = spec.points().stream().map(point -> Point.of(point.values())).toList();
    this.tally = new StateCounts(points.size());
    this.onNews = onNews;
    this.locator = locator;
    this.latest = new AtomicReferenceArray<>(points.size());
    this.scheduler = cluster.scheduler().name();
  }

  /** Makes each point's first job. Unless the sweep {@code hasPast}, none has markers to read. */
  void open(boolean hasPast) {
    IntStream.range(0, points.size()).forEach(point -> add(point, 0));
    if (!hasPast) {
      unread.clear();
    }
  }

  RunSpec spec() {
    return spec;
  }

  String folder() {
    return folder;
  }

  List<Point> points() {
    return points;
  }

  StateCounts tally() {
    return tally;
  }

  String title() {
    return "Sweep \"" + spec.name() + "\" (" + spec.id() + ")";
  }

  /** Returns the name of the scheduler that the sweep was submitted to. */
  String scheduler() {
    return scheduler;
  }

  /** Returns each point's latest job, in grid order. */
  List<Entry> latest() {
    return IntStream.range(0, points.size()).mapToObj(latest::get).toList();
  }

  /** Returns the jobs that have yet to be handed to the scheduler. */
  List<JobTracker> waiting() {
    return latest().stream().filter(Entry::waits).map(Entry::job).toList();
  }

  /** Tells whether the scheduler has taken any job. */
  boolean hasQueued() {
    return jobs.values().stream().anyMatch(job -> job.batch().isPresent());
  }

  /** Returns all jobs, also those that a retry has followed. */
  List<JobTracker> all() {
    return List.copyOf(jobs.values());
  }

  Optional<JobTracker> find(String name) {
    return Optional.ofNullable(jobs.get(name));
  }

  /** Returns the number that the next batch takes. */
  int nextBatch() {
    return settledBatches;
  }

  boolean isGone() {
    return gone;
  }

  /** Reads what other clients have added, and returns a last batch whose fate is not recorded. */
  Optional<BatchSpec> read() {
    Optional<RunStore.StoredSweep> found = cluster.store().readSweep(folder, settledBatches);
    String origin = found.map(RunStore.StoredSweep::origin).orElse("");
    String owner = origin.split(" ", -1)[0];
    if (gone || !origin.equals(SweepDraft.origin(owner, spec))) {
      forget();
      return Optional.empty();
    }
    scheduler = owner;
    for (String retry : found.orElseThrow().retries()) {
      reach(retry);
    }
    Optional<BatchSpec> unsettled = Optional.empty();
    for (Stored stored : found.orElseThrow().batches()) {
      BatchSpec batch = SpecJson.readBatch(stored.description(), stored.folder() + "/batch.json");
      Batch known = Batch.stored(cluster, batch, stored);
      if (!stored.withdrawn().isEmpty()) {
        passOver();
      } else if (known.queued() || !batch.scheduler().equals(cluster.scheduler().name())) {
        enter(new Batch(batch, known.folder(), true, known.acceptedId()), false);
      } else {
        unsettled = Optional.of(batch);
        break;
      }
    }
    if (!unread.isEmpty()) {
      RunLoader.catchUp(monitor, unread);
      unread.clear();
    }
    return unsettled;
  }

  /** Enters the next batch as queued, and returns its jobs. */
  List<JobTracker> enter(Batch batch, boolean quietly) {
    List<JobTracker> members = members(batch.spec());
    for (int i = 0; i < members.size(); i++) {
      JobTracker job = members.get(i);
      if (quietly) {
        job.placeQuietly(cluster.scheduler(), batch, i);
      } else {
        job.place(cluster.scheduler(), batch, i);
      }
    }
    settledBatches++;
    return members;
  }

  /** Enters the next batch as withdrawn. */
  void passOver() {
    settledBatches++;
  }

  List<JobTracker> members(BatchSpec batch) {
    return batch.points().stream()
        .map(name -> reach(name).orElseThrow(() -> damaged(name)))
        .toList();
  }

  /** Records on the cluster that these jobs are wanted, and returns them. */
  List<JobTracker> request(Collection<PointTry> retries) {
    cluster.store().requestRetries(folder, retries.stream().map(PointTry::name).toList());
    return retries.stream().flatMap(slot -> reach(slot.name()).stream()).toList();
  }

  /** Stops watching, since the run directory is gone. */
  void forget() {
    gone = true;
    monitor.abandon(
        jobs.values(),
        new Ending(
            JobState.LOST, OptionalInt.empty(), Instant.now(), List.of(), "its sweep was deleted"));
  }

  /** Returns the job of this name, and makes it if it is a retry that is new here. */
  private Optional<JobTracker> reach(String name) {
    Matcher parts = NAME.matcher(name);
    if (parts.matches() && parts.group(2) != null) {
      int point = Integer.parseInt(parts.group(1));
      int retry = Integer.parseInt(parts.group(2));
      while (point < points.size() && latest.get(point).slot.retry() < retry) {
        add(point, latest.get(point).slot.retry() + 1);
      }
    }
    return find(name);
  }

  private void add(int point, int retry) {
    PointSpec given = spec.points().get(point);
    PointTry slot = new PointTry(point, retry, given.shape());
    JobTracker job =
        monitor.adopt(
            new JobTracker(
                cluster.clock(),
                JobFacts.wrapped(
                    spec.id() + "." + slot.name(),
                    points.get(point).name(),
                    Kind.SWEEP,
                    spec.shapes().get(given.shape()),
                    folder + "/points/" + slot.name(),
                    folder + "/outputs/" + given.output())));
    job.locateWith(locator);
    jobs.put(slot.name(), job);
    latest.set(point, new Entry(slot, job));
    unread.add(job);
    job.observe(
        () -> {
          if (tally.note(slot, job, job.state())) {
            onNews.run();
          }
        });
  }

  private JobException damaged(String name) {
    return new JobException(
        spec.id(),
        folder + " is damaged: a batch names the point \"" + name + "\", which spec.json lacks.",
        null);
  }
}
