package dev.berth.internal.job;

import dev.berth.internal.cluster.ClusterContext;
import dev.berth.internal.job.JobEvent.Update;
import dev.berth.internal.rundir.BatchSpec;
import dev.berth.internal.rundir.Markers.Ending;
import dev.berth.internal.transport.Host;
import dev.berth.internal.util.Deadline;
import dev.berth.internal.util.Poller;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Collection;
import java.util.Deque;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Keeps every unfinished job of one cluster up to date, with two threads for all of them. */
public final class JobMonitor {
  private static final Duration RECENT = Duration.ofMinutes(2);

  private record Ended(String machine, String schedulerId, Deadline until) {}

  private final ClusterContext cluster;
  private final TrackedJobs jobs;
  private final FileWatcher files;
  private final QueueQuery query;
  private final QueueWatcher queue;
  private final Deque<Ended> recentEndings = new ArrayDeque<>();

  public JobMonitor(ClusterContext cluster, ConfiguredJobLimit limit) {
    this.cluster = cluster;
    this.jobs =
        new TrackedJobs(
            cluster, job -> watch(job.snapshot().unsettled() ? List.of(job) : List.of()));
    this.files = new FileWatcher(cluster, jobs);
    this.query = new QueueQuery(cluster, jobs, files, limit);
    this.queue = new QueueWatcher(cluster, jobs, query);
  }

  /** Returns the job's one tracker: this one, unless there is one already. */
  public JobTracker track(JobTracker job) {
    JobTracker tracked = jobs.add(job);
    if (tracked.equals(job)) {
      job.observe(() -> job.ending().ifPresent(ending -> noteEnding(job)));
    }
    return tracked;
  }

  public Optional<JobTracker> find(String id) {
    return jobs.find(id);
  }

  Collection<JobTracker> unfinished() {
    return jobs.all();
  }

  public void apply(Collection<JobTracker> some, JobEvent event) {
    jobs.apply(some.stream().map(job -> new Update(job, event)).toList());
  }

  /** Ends jobs that will never reach the scheduler, and records that for other clients. */
  public void end(List<JobTracker> some, Ending ending) {
    Map<JobTracker, Ending> endings = new LinkedHashMap<>();
    some.forEach(job -> endings.put(job, ending));
    jobs.record(endings);
  }

  /** Reads now the markers of those of these jobs that have not ended. */
  public void refresh(List<JobTracker> some) {
    jobs.apply(jobs.readMarkers(some.stream().filter(job -> !job.hasEnded()).toList()));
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

  /** Stops the threads, and returns them for a caller that must wait for their last steps. */
  public List<Poller> close() {
    List<Poller> pollers = List.of(files.poller(), queue.poller());
    pollers.forEach(Poller::close);
    return pollers;
  }

  private synchronized void noteEnding(JobTracker job) {
    while (!recentEndings.isEmpty() && recentEndings.getFirst().until.passed()) {
      recentEndings.removeFirst();
    }
    BatchSpec batch = job.batch().map(Batch::spec).orElse(null);
    if (batch != null && cluster.isOwnScheduler(batch) && !job.schedulerId().isEmpty()) {
      recentEndings.add(new Ended(batch.machine(), job.schedulerId(), cluster.clock().in(RECENT)));
    }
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
