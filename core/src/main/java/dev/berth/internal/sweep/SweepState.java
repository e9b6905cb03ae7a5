package dev.berth.internal.sweep;

import dev.berth.JobException;
import dev.berth.JobState;
import dev.berth.Point;
import dev.berth.internal.cluster.ClusterContext;
import dev.berth.internal.job.Batch;
import dev.berth.internal.job.JobEvent;
import dev.berth.internal.job.JobFacts;
import dev.berth.internal.job.JobMonitor;
import dev.berth.internal.job.JobTracker;
import dev.berth.internal.job.RunLoader;
import dev.berth.internal.rundir.After;
import dev.berth.internal.rundir.BatchSpec;
import dev.berth.internal.rundir.JobShape;
import dev.berth.internal.rundir.Markers.Ending;
import dev.berth.internal.rundir.RunSpec;
import dev.berth.internal.rundir.RunSpec.Kind;
import dev.berth.internal.rundir.RunSpec.PointSpec;
import dev.berth.internal.rundir.RunStore;
import dev.berth.internal.rundir.RunStore.Stored;
import dev.berth.internal.rundir.RunStore.StoredSweep;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicReferenceArray;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;

/**
 * A sweep's jobs, and the batch that each is in, as far as its run directory has been read.
 *
 * <p>Batches are numbered without gaps, and a batch's folder appears whole or not at all. A client
 * makes the next one only when it knows the fate of all before it. So if two clients submit at
 * once, one loses the number, reads what the other submitted, and plans again.
 *
 * <p>Any thread may look. One that reads the cluster or adds a job or a batch holds the lock of
 * {@link SweepSubmitter}.
 */
final class SweepState {
  private static final Pattern RETRY = Pattern.compile("(0|[1-9]\\d{0,5})\\.([1-9]\\d{0,5})");

  private final ClusterContext cluster;
  private final JobMonitor monitor;
  private final RunSpec spec;
  private final String folder;
  private final List<Point> points;
  private final StateCounts counts;
  private final SweepChanges changes;
  private final Map<String, JobTracker> jobs = new ConcurrentHashMap<>();
  private final AtomicReferenceArray<PointTry> latest;
  private final List<JobTracker> unread = new ArrayList<>();
  private Optional<JobTracker.Owner> owner = Optional.empty();
  private Runnable onStranded = () -> {};
  private volatile String scheduler;
  private int settledBatches;
  private volatile boolean gone;

  SweepState(ClusterContext cluster, JobMonitor monitor, RunSpec spec) {
    this.cluster = cluster;
    this.monitor = monitor;
    this.spec = spec;
    this.folder = RunStore.folder(cluster.site(), spec.id());
    this.points = spec.points().stream().map(point -> Point.of(point.values())).toList();
    this.counts = new StateCounts(points.size());
    this.changes = new SweepChanges(cluster.store(), spec, folder);
    this.latest = new AtomicReferenceArray<>(points.size());
    this.scheduler = cluster.scheduler().name();
  }

  /**
   * Makes each point's first job. Those of a sweep that {@code isNew} have no markers to read.
   *
   * @param onChange runs when a point changes its state, and must return at once
   * @param onStranded likewise, when a point's workers have all died
   */
  void open(JobTracker.Owner jobsOwner, Runnable onChange, Runnable onStranded, boolean isNew) {
    this.onStranded = onStranded;
    counts.onChange(onChange);
    owner = Optional.of(jobsOwner);
    IntStream.range(0, points.size()).forEach(point -> add(point, 0));
    if (isNew) {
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

  StateCounts counts() {
    return counts;
  }

  SweepChanges changes() {
    return changes;
  }

  String title() {
    return "Sweep \"" + spec.name() + "\" (" + spec.id() + ")";
  }

  /** Returns an error whose message is the title and then these words. */
  JobException error(String words) {
    return new JobException(spec.id(), title() + " " + words, null);
  }

  /** Returns what heads its progress reports. */
  String subject() {
    return "sweep " + spec.name();
  }

  void checkScheduler() {
    if (!scheduler.equals(cluster.scheduler().name())) {
      throw error(
          "belongs to %s, and this profile uses %s. To submit more of it, connect with a profile for %1$s."
              .formatted(scheduler, cluster.scheduler().name()));
    }
  }

  /** Returns each point's latest job, in grid order. */
  List<PointTry> latest() {
    return IntStream.range(0, points.size()).mapToObj(latest::get).toList();
  }

  /** Returns the jobs that have yet to be handed to the scheduler. */
  List<JobTracker> waiting() {
    return latest().stream().filter(PointTry::waits).map(PointTry::job).toList();
  }

  /** Tells whether the scheduler has taken any job. */
  boolean hasQueued() {
    return jobs.values().stream().anyMatch(job -> job.batch().isPresent());
  }

  /** Returns all jobs, also those that a retry has followed. */
  List<JobTracker> all() {
    return List.copyOf(jobs.values());
  }

  /**
   * Returns what the job of this name must still wait for. Once a job like it has started, that is
   * known to be met, and may have been pruned. A change may name the same sweep again, to wait for
   * its retries, so only the jobs of one change are alike.
   */
  After unmet(String name) {
    After after = changes().shape(name).after();
    boolean met =
        after.isEmpty()
            || jobs.entrySet().stream()
                .anyMatch(
                    other ->
                        other.getValue().hasStarted()
                            && other.getValue().facts().shape().after().equals(after)
                            && changes().changeOf(other.getKey()).equals(changes().changeOf(name)));
    return met ? After.NONE : after;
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
    List<Stored> batches = readRetriesAndBatches();
    if (gone) {
      return Optional.empty();
    }
    Optional<BatchSpec> open = Optional.empty();
    for (Stored stored : batches) {
      Batch batch = Batch.ofSweep(cluster, stored);
      if (!stored.withdrawn().isEmpty()) {
        skipBatch();
      } else if (batch.queued()) {
        enter(batch, false);
      } else {
        open = Optional.of(batch.spec());
        break;
      }
    }
    if (!unread.isEmpty()) {
      new RunLoader(cluster, monitor).catchUp(unread);
      unread.clear();
    }
    return open;
  }

  private List<Stored> readRetriesAndBatches() {
    Optional<StoredSweep> found = cluster.store().readSweep(folder, settledBatches);
    String origin = found.map(StoredSweep::origin).orElse("");
    String owning = origin.split(" ", -1)[0];
    if (gone || !origin.equals(SweepDraft.origin(owning, spec))) {
      forget();
      return List.of();
    }
    scheduler = owning.replace(SweepChanges.IN_ORIGIN, "");
    changes.read(found.orElseThrow().retries());
    found.orElseThrow().retries().forEach(this::addIfNewRetry);
    return found.orElseThrow().batches();
  }

  /** Enters the next batch as queued, and returns its jobs. */
  List<JobTracker> enter(Batch batch, boolean quiet) {
    List<JobTracker> members = jobs(batch.spec().points());
    for (int i = 0; i < members.size(); i++) {
      monitor.apply(List.of(members.get(i)), batch.event(cluster.scheduler(), i, quiet));
    }
    settledBatches++;
    return members;
  }

  /** Enters the next batch as withdrawn. */
  void skipBatch() {
    settledBatches++;
  }

  /** Returns the jobs with these names, and makes those that are retries and new here. */
  List<JobTracker> jobs(List<String> names) {
    // Only the run directory tells whose request for a retry came first, and so what it runs.
    if (!jobs.keySet().containsAll(names)) {
      readRetriesAndBatches();
    }
    names.forEach(this::addIfNewRetry);
    return names.stream().map(name -> find(name).orElseThrow(() -> damaged(name))).toList();
  }

  /** Stops watching, since the run directory is gone. */
  void forget() {
    gone = true;
    monitor.apply(
        jobs.values(),
        new JobEvent.Ended(Ending.beforeStart(JobState.LOST, "its sweep was deleted")));
  }

  private void addIfNewRetry(String name) {
    Matcher parts = RETRY.matcher(name);
    if (parts.matches()) {
      int point = Integer.parseInt(parts.group(1));
      while (point < points.size()
          && latest.get(point).retry() < Integer.parseInt(parts.group(2))) {
        add(point, latest.get(point).retry() + 1);
      }
    }
  }

  private void add(int point, int retry) {
    PointSpec given = spec.points().get(point);
    String name = PointTry.name(point, retry);
    String id = spec.id() + "." + name;
    if (retry > 0) {
      changes.carryOver(PointTry.name(point, retry - 1), name);
    }
    JobShape shape = changes.shape(name);
    String output = folder + "/outputs/" + given.output();
    JobFacts facts =
        JobFacts.wrapped(
            id, points.get(point).name(), Kind.SWEEP, shape, folder + "/points/" + name, output);
    JobTracker job = monitor.track(new JobTracker(cluster.clock(), facts, owner));
    PointTry added = new PointTry(point, retry, job);
    jobs.put(name, job);
    latest.set(point, added);
    unread.add(job);
    job.observe(
        () -> {
          counts.note(added);
          if (job.isPacked() && job.awaitsSubmission()) {
            onStranded.run();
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
