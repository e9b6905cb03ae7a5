package dev.berth.internal.job;

import dev.berth.ClusterException;
import dev.berth.WaitTimeoutException;
import dev.berth.internal.cluster.ClusterContext;
import dev.berth.internal.rundir.Markers;
import dev.berth.internal.rundir.Markers.Ending;
import dev.berth.internal.transport.Host;
import dev.berth.internal.util.Deadline;
import dev.berth.internal.util.RepeatedFailures;
import dev.berth.internal.util.Signal;
import dev.berth.internal.util.Threads;
import dev.berth.internal.util.Waits;
import dev.berth.spi.Scheduler;
import java.time.Duration;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.concurrent.Future;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.Supplier;

/** Keeps every unfinished job of one cluster up to date, with a fixed number of threads. */
public final class JobMonitor {
  private static final Duration GLANCE = Duration.ofSeconds(1);
  private static final Duration PATIENCE = Duration.ofSeconds(30);

  private final ClusterContext cluster;
  private final Map<String, JobTracker> watched = new ConcurrentHashMap<>();
  private final CompletableFuture<ClusterException> closed = new CompletableFuture<>();
  private final FileWatcher files;
  private final QueueWatcher queue;
  private final ConfiguredJobLimit room;
  private final LogSizeWatcher tailer;
  private final ResultWriter recorder;
  private final UnschedulableCheck prospects;
  private final RepeatedFailures failures;
  private final Executor listeners = Threads.limited("listeners", 1);
  private final JobCallbacks results;
  private final RecentEndings ended;

  public JobMonitor(ClusterContext cluster) {
    this.cluster = cluster;
    this.results = new JobCallbacks(cluster.clock());
    this.ended = new RecentEndings(cluster.clock());
    this.failures = new RepeatedFailures(cluster.reporter());
    this.files = new FileWatcher(cluster, this);
    this.queue = new QueueWatcher(cluster, this);
    this.room = new ConfiguredJobLimit(cluster);
    this.prospects = new UnschedulableCheck(cluster);
    this.tailer = new LogSizeWatcher(cluster);
    this.recorder = new ResultWriter(cluster, this::read);
  }

  public ClusterContext engine() {
    return cluster;
  }

  /** Returns the one tracker of a job: the one that is watched already, or else this one. */
  public JobTracker adopt(JobTracker job) {
    String id = job.facts().id();
    JobTracker earlier = watched.putIfAbsent(id, job);
    if (earlier != null) {
      return earlier;
    }
    job.observe(
        () -> {
          if (job.state().isFinal()) {
            watched.remove(id, job);
            job.batch().ifPresent(batch -> ended.add(batch.spec(), job.schedulerId()));
          }
        });
    return job;
  }

  /** Looks at adopted jobs soon, since they are new here or have been acted on. */
  public void watch(Collection<JobTracker> jobs) {
    // Their events may have passed before they were known here.
    files.reread(jobs);
    queue.hurry();
  }

  public Optional<JobTracker> find(String id) {
    return Optional.ofNullable(watched.get(id));
  }

  Collection<JobTracker> watched() {
    return watched.values();
  }

  /** Reads these jobs' markers now, and decides anew where they stand. */
  public void refresh(List<JobTracker> jobs) {
    read(jobs);
    review(jobs);
  }

  /** Waits a while for the scheduler to be asked about the jobs that are watched now. */
  public void awaitQuery() {
    queue.awaitQuery();
  }

  /** Asks soon how the jobs stand, since some may have been acted on behind their handles. */
  public void doubtAll() {
    watched().forEach(JobTracker::forgetHearsay);
    queue.hurry();
  }

  /** Has the scheduler asked at its next turn, since the job's files cannot tell how it stands. */
  public void askAbout(JobTracker job) {
    job.doubt();
    queue.hurry();
  }

  /** Ends jobs that will never reach the scheduler, and records that for other clients. */
  public void conclude(List<JobTracker> jobs, Ending ending) {
    Map<JobTracker, Ending> endings = new LinkedHashMap<>();
    jobs.forEach(job -> endings.put(job, ending));
    recorder.record(endings);
  }

  /** Ends jobs whose run directory is gone. */
  public void abandon(Collection<JobTracker> jobs, Ending ending) {
    jobs.forEach(job -> job.conclude(ending));
  }

  public ConfiguredJobLimit room() {
    return room;
  }

  void recheckFiles() {
    files.suspectLostHints();
  }

  void askSoon() {
    queue.hurry();
  }

  void read(List<JobTracker> jobs) {
    Deadline asked = cluster.clock().now();
    List<Markers> markers =
        cluster.store().markers(jobs.stream().map(job -> job.facts().folder()).toList());
    for (int i = 0; i < jobs.size(); i++) {
      jobs.get(i).read(markers.get(i), asked);
    }
  }

  void review(Collection<JobTracker> jobs) {
    Duration grace = cluster.fileGrace();
    Map<JobTracker, Ending> endings = new LinkedHashMap<>();
    boolean news = false;
    for (JobTracker job : jobs) {
      boolean wasUnsettled = job.isUnsettled();
      boolean seemedStuck = job.mayBeStuck();
      job.review(grace).ifPresent(ending -> endings.put(job, ending));
      news |= job.mayBeStuck() && !seemedStuck;
      if (job.isUnsettled() && !wasUnsettled) {
        news = true;
        files.reread(List.of(job));
      }
    }
    if (news) {
      queue.hurry();
    }
    recorder.record(endings);
  }

  /**
   * Waits on a user's thread until {@code done}, which {@code changes} announces. Meanwhile it
   * brings back a link that needs a prompt, and runs {@code meanwhile} after each change.
   */
  public void await(
      Signal changes,
      BooleanSupplier done,
      Runnable meanwhile,
      Duration timeout,
      Supplier<String> what) {
    Deadline deadline = cluster.clock().in(timeout);
    while (!done.getAsBoolean()) {
      checkOpen();
      meanwhile.run();
      if (deadline.passed()) {
        throw new WaitTimeoutException(what.get());
      }
      cluster.hosts().any().link().promptIfNeeded();
      Future<?> change = changes.next();
      if (!done.getAsBoolean()) {
        cluster.clock().isDoneWithin(change, deadline.left(GLANCE));
      }
    }
  }

  void checkOpen() {
    if (closed.isDone()) {
      throw closed.join();
    }
  }

  /** Completes, with the error for later calls, when the cluster is closed. */
  public CompletableFuture<ClusterException> closed() {
    return closed;
  }

  public RepeatedFailures failures() {
    return failures;
  }

  /** Returns the scheduler's words, if its queries keep failing. */
  public Optional<String> whyNoNews() {
    return queue.whyNoNews();
  }

  public UnschedulableCheck prospects() {
    return prospects;
  }

  LogSizeWatcher tailer() {
    return tailer;
  }

  Executor listeners() {
    return listeners;
  }

  JobCallbacks results() {
    return results;
  }

  public void close(ClusterException why) {
    closed.complete(why);
    files.close();
    queue.close();
    tailer.close();
    results.close(why);
  }

  /**
   * After {@link #close}, waits until neither Berth's own threads nor the scheduler write in the
   * work directory for jobs that have ended. It is not worth waiting for a link that is down.
   *
   * @param otherSteps waits for the last steps of the threads that are not this class's
   */
  public void awaitQuiet(Consumer<Deadline> otherSteps) {
    Deadline deadline = cluster.clock().in(PATIENCE);
    Scheduler scheduler = cluster.scheduler();
    List<Host> hosts = cluster.hosts().reached().stream().filter(it -> it.link().isUp()).toList();
    // A request outlives its session. Only a scheduler that may take long to answer is left to it.
    if (scheduler.cheapToQuery() && !hosts.isEmpty()) {
      otherSteps.accept(deadline);
      files.awaitLastStep(deadline);
      queue.awaitLastStep(deadline);
    }
    for (Host host : hosts) {
      List<String> ids = ended.ids(scheduler.name(), host.machine());
      // On one of Berth's own threads nothing prompts, and a failure does not stop the closing.
      Waits.isDoneWithin(Threads.run(() -> scheduler.awaitRecords(host, ids)), deadline.left());
    }
  }
}
