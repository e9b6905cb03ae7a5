package dev.berth.internal.job;

import dev.berth.internal.cluster.ClusterContext;
import dev.berth.internal.transport.Host;
import dev.berth.internal.util.Deadline;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Collection;
import java.util.Deque;
import java.util.List;

/** Keeps every unfinished job of one cluster up to date, with two threads for all of them. */
public final class JobMonitor extends TrackedJobs {
  private static final Duration RECENT = Duration.ofMinutes(2);

  private record Ended(String machine, String schedulerId, Deadline until) {}

  private final FileWatcher files;
  private final QueueQuery query;
  private final QueueWatcher queue;
  private final JobCallbacks callbacks;
  private final IdleGpuWatcher idleGpus;
  private final Deque<Ended> recentEndings = new ArrayDeque<>();

  public JobMonitor(ClusterContext cluster, ConfiguredJobLimit limit) {
    super(cluster);
    this.files = new FileWatcher(cluster, this);
    this.query = new QueueQuery(cluster, this, files::requestRecheck, limit);
    this.queue = new QueueWatcher(cluster, this, query);
    this.callbacks = new JobCallbacks(cluster);
    this.idleGpus = new IdleGpuWatcher(cluster);
  }

  public JobCallbacks callbacks() {
    return callbacks;
  }

  public IdleGpuWatcher idleGpus() {
    return idleGpus;
  }

  @Override
  void needsNews(JobTracker job) {
    watch(job.snapshot().unsettled() ? List.of(job) : List.of());
  }

  /** Has these jobs' markers read soon, and the scheduler asked soon if any job needs that. */
  public void watch(Collection<JobTracker> some) {
    files.reread(some);
    queue.hurry();
  }

  /** Has the scheduler asked soon, since these jobs may have ended without leaving a marker. */
  public void askSoonAbout(Collection<JobTracker> some) {
    apply(some, new JobEvent.Doubted());
    queue.hurry();
  }

  /** Waits a few seconds at most for the scheduler to be asked about all unfinished jobs. */
  public void awaitQuery() {
    queue.awaitQuery();
  }

  /** Returns a space and the scheduler's words if its queries keep failing, and else nothing. */
  public String whyNoNews() {
    return query.whyNoNews().map(why -> " " + why).orElse("");
  }

  @Override
  synchronized void noteEnding(JobTracker job) {
    while (!recentEndings.isEmpty() && recentEndings.getFirst().until.passed()) {
      recentEndings.removeFirst();
    }
    Batch batch = job.batch().filter(in -> cluster.isOwnScheduler(in.spec())).orElse(null);
    if (batch != null) {
      for (String id : job.isPacked() ? workersIfLast(batch) : List.of(job.schedulerId())) {
        if (!id.isEmpty()) {
          recentEndings.add(new Ended(batch.spec().machine(), id, cluster.clock().in(RECENT)));
        }
      }
    }
  }

  /** A packed sweep's workers end with the last of their points. */
  private List<String> workersIfLast(Batch batch) {
    boolean goesOn =
        all().stream()
            .anyMatch(
                job -> job.batch().filter(in -> in.folder().equals(batch.folder())).isPresent());
    return goesOn
        ? List.of()
        : new WorkerJobs(cluster, batch)
            .all().stream().flatMap(it -> it.schedulerId().stream()).toList();
  }

  /**
   * Waits until the host's scheduler has stopped writing for the jobs that have just ended. A job's
   * own marker shows before the scheduler's records.
   */
  public void awaitRecords(Host host) {
    cluster.scheduler().awaitRecords(host, recentlyEndedOn(host.machine()));
  }

  private synchronized List<String> recentlyEndedOn(String machine) {
    return recentEndings.stream()
        .filter(job -> job.machine.equals(machine))
        .map(Ended::schedulerId)
        .toList();
  }
}
