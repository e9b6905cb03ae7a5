package dev.berth.internal.job;

import static java.util.stream.Collectors.groupingBy;

import dev.berth.ClusterException;
import dev.berth.JobState;
import dev.berth.internal.cluster.ClusterContext;
import dev.berth.internal.cluster.QueueRoute;
import dev.berth.internal.rundir.BatchSpec;
import dev.berth.internal.rundir.RunSpec.Kind;
import dev.berth.internal.transport.Host;
import dev.berth.internal.util.Deadline;
import dev.berth.internal.util.Poller;
import dev.berth.spi.JobRef;
import dev.berth.spi.JobStatus;
import dev.berth.spi.Scheduler;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.Deque;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;

/**
 * Asks the scheduler what files cannot show, in one query for all jobs: once every {@code
 * queryInterval}, and sooner, at doubling intervals, while a job is new or is ending unclearly.
 */
final class QueueWatcher {

  private static final Duration SHORTEST_GAP = Duration.ofSeconds(1);
  private static final Duration NEW_FOR = Duration.ofSeconds(40);
  private static final Duration PATIENCE = Duration.ofSeconds(5);

  /** After this many queries within a minute, further ones keep {@link #BUSY_GAP} apart. */
  private static final int BURST = 10;

  private static final Duration BUSY_GAP = Duration.ofSeconds(5);

  private record Key(String jobName, int index) {}

  private final ClusterContext cluster;
  private final JobMonitor monitor;
  private final Poller poller;
  private final Duration interval;

  private volatile List<String> subjects = List.of();
  private final Deque<Deadline> burst = new ArrayDeque<>();
  private Deadline lastQuery;
  private Duration gap = SHORTEST_GAP;
  private CompletableFuture<Boolean> nextQuery = new CompletableFuture<>();
  private boolean demanded;
  private boolean everAsked;

  QueueWatcher(ClusterContext cluster, JobMonitor monitor) {
    this.cluster = cluster;
    this.monitor = monitor;
    Duration configured = cluster.duration("queryInterval");
    this.interval =
        cluster.scheduler().cheapToQuery() ? Deadline.shorter(configured, PATIENCE) : configured;
    this.poller = new Poller(cluster.clock(), "queue", this::step);
    this.lastQuery = cluster.clock().now();
  }

  /** Asks within a second if some job needs it, and starts the doubling anew. */
  void hurry() {
    synchronized (this) {
      gap = SHORTEST_GAP;
    }
    poller.stepWithin(Deadline.shorter(interval, SHORTEST_GAP));
  }

  void awaitQuery() {
    CompletableFuture<Boolean> query;
    Duration rest;
    synchronized (this) {
      demanded = true;
      query = nextQuery;
      rest = everAsked ? SHORTEST_GAP.minus(lastQuery.since()) : Duration.ZERO;
    }
    poller.stepWithin(rest);
    cluster.clock().isDoneWithin(query, PATIENCE);
  }

  Optional<String> whyNoNews() {
    return subjects.stream().flatMap(it -> monitor.failures().lasting(it).stream()).findFirst();
  }

  void close() {
    poller.close();
  }

  void awaitLastStep(Deadline deadline) {
    poller.awaitLastStep(deadline);
  }

  private Duration step() {
    CompletableFuture<Boolean> query;
    boolean eager = monitor.watched().stream().anyMatch(this::needsWord);
    synchronized (this) {
      if (!demanded && monitor.watched().isEmpty()) {
        return Deadline.FOREVER;
      }
      burst.removeIf(Deadline::passed);
      Duration due = eager ? shortestGapNow() : interval;
      if (!demanded && lastQuery.since().compareTo(due) < 0) {
        return due.minus(lastQuery.since());
      }
      burst.addLast(cluster.clock().in(Duration.ofMinutes(1)));
      query = nextQuery;
      nextQuery = new CompletableFuture<>();
      demanded = false;
      everAsked = true;
    }
    try {
      Map<Optional<QueueRoute>, List<JobTracker>> routes = byRoute();
      subjects =
          routes.keySet().stream().flatMap(Optional::stream).map(QueueWatcher::subject).toList();
      routes.forEach(
          (route, jobs) ->
              route.ifPresentOrElse(it -> tryToAsk(it, jobs), () -> readRecords(jobs)));
    } finally {
      synchronized (this) {
        lastQuery = cluster.clock().now();
        gap = Deadline.shorter(gap.multipliedBy(2), interval);
      }
      query.complete(true);
    }
    synchronized (this) {
      return gap;
    }
  }

  /** Keeps a loop that submits or cancels from causing a query every second. */
  private Duration shortestGapNow() {
    return burst.size() < BURST || cluster.scheduler().cheapToQuery()
        ? Duration.ZERO
        : Deadline.shorter(interval, BUSY_GAP);
  }

  private boolean needsWord(JobTracker job) {
    if (job.batch().isEmpty()) {
      return false;
    }
    boolean silent = job.markers().attempts().isEmpty() && job.sincePlaced().compareTo(NEW_FOR) < 0;
    boolean eventsTell =
        cluster.scheduler().eventLog().isPresent()
            && job.facts().kind() != Kind.SCRIPT
            && job.wasHeardOf();
    return job.isUnsettled() || job.isDoubted() || job.mayBeStuck() || (silent && !eventsTell);
  }

  private Map<Optional<QueueRoute>, List<JobTracker>> byRoute() {
    Map<String, Optional<QueueRoute>> routeOfBatch = new HashMap<>();
    Map<Optional<QueueRoute>, List<JobTracker>> jobs = new LinkedHashMap<>();
    for (JobTracker job : monitor.watched()) {
      job.batch()
          .map(in -> routeOfBatch.computeIfAbsent(in.folder(), f -> route(in.spec())))
          .ifPresent(route -> jobs.computeIfAbsent(route, r -> new ArrayList<>()).add(job));
    }
    return jobs;
  }

  private Optional<QueueRoute> route(BatchSpec batch) {
    return cluster.queueHost(batch).map(host -> QueueRoute.of(host, batch));
  }

  private static String subject(QueueRoute route) {
    return "the queue of " + route.name();
  }

  /** Follows jobs whose queue is out of reach. Only a record of an ending can end one. */
  private void readRecords(List<JobTracker> jobs) {
    if (!cluster.scheduler().sharesRecords()) {
      return;
    }
    Deadline asked = cluster.clock().now();
    Host host = cluster.hosts().any();
    // A job's own records are in its folder, whichever queue it went to.
    Map<Key, List<JobStatus>> records = history(host, jobs).orElse(Map.of());
    monitor.read(jobs);
    for (JobTracker job : jobs) {
      List<JobStatus> own = ownRecords(job, records);
      if (own.isEmpty()) {
        // A user's own script may keep its log elsewhere, and then its ending comes as an event.
        job.heardEnding()
            .ifPresent(ending -> job.miss(Optional.of(ending), Optional.empty(), asked));
        continue;
      }
      JobStatus last = own.get(own.size() - 1);
      if (last.state().isFinal()) {
        job.miss(Optional.of(last), Optional.of(own), asked);
      } else if (last.state() != JobState.PENDING || job.markers().done().isEmpty()) {
        // A job that was stopped seems to wait again until the cause is on record.
        job.hear(last, asked);
      }
    }
    monitor.review(jobs);
  }

  private void tryToAsk(QueueRoute route, List<JobTracker> jobs) {
    try {
      ask(route.host(), jobs);
      monitor.failures().worked(subject(route));
    } catch (RuntimeException e) {
      if (monitor.closed().isDone()) {
        return;
      }
      monitor
          .failures()
          .failed(
              subject(route),
              "Berth gets no news of its jobs from the scheduler, and keeps asking.",
              e);
      // The files may show an ending whose announcement was lost.
      monitor.recheckFiles();
    }
  }

  /** Asks about jobs that are in one queue. */
  private void ask(Host host, List<JobTracker> jobs) {
    Scheduler scheduler = cluster.scheduler(jobs.get(0));
    Deadline asked = cluster.clock().now();
    List<JobStatus> live = scheduler.live(host, refs(jobs));
    if (cluster.isInQueueOf(host, jobs.get(0).batch().orElseThrow().spec())) {
      monitor.room().saw(host, live, asked);
    }
    Map<Key, List<JobStatus>> queue = index(live);
    Map<JobTracker, Optional<JobStatus>> gone = new LinkedHashMap<>();
    List<String> unwanted = new ArrayList<>();
    for (JobTracker job : jobs) {
      List<JobStatus> statuses = queue.getOrDefault(key(job), List.of());
      Optional<JobStatus> own = own(job, statuses);
      if (own.isPresent() && !own.get().state().isFinal()) {
        job.hear(own.get(), asked);
      } else {
        gone.put(job, own);
      }
      statuses.stream()
          .filter(status -> isUnwanted(job, status))
          .forEach(status -> unwanted.add(status.schedulerId()));
    }
    // The markers are read after the queue, so a job that has just ended is not taken for lost.
    monitor.read(
        jobs.stream().filter(job -> gone.containsKey(job) || lagsBehind(job, queue)).toList());
    monitor.review(jobs);
    gone.keySet().removeIf(job -> job.state().isFinal());
    recall(host, gone, asked);
    if (!unwanted.isEmpty()) {
      scheduler.cancel(host, unwanted);
    }
  }

  /** Tells whether the job runs though no marker says so, as when a hint was lost. */
  private boolean lagsBehind(JobTracker job, Map<Key, List<JobStatus>> queue) {
    boolean announced =
        job.markers().lastAttempt().filter(attempt -> attempt.exit().isEmpty()).isPresent()
            && (job.facts().kind() != Kind.ALLOCATION || job.markers().holder().isPresent());
    return !announced
        && job.facts().kind() != Kind.SCRIPT
        && queue.getOrDefault(key(job), List.of()).stream()
            .anyMatch(status -> status.state() == JobState.RUNNING);
  }

  private void recall(Host host, Map<JobTracker, Optional<JobStatus>> gone, Deadline asked) {
    if (gone.isEmpty()) {
      return;
    }
    Optional<Map<Key, List<JobStatus>>> history =
        history(
            host,
            gone.keySet().stream().filter(job -> job.markers().cancelledBy().isEmpty()).toList());
    gone.forEach(
        (job, ending) -> job.miss(ending, history.map(records -> ownRecords(job, records)), asked));
    monitor.review(gone.keySet());
  }

  private static List<JobStatus> ownRecords(JobTracker job, Map<Key, List<JobStatus>> records) {
    return records.getOrDefault(key(job), List.of()).stream()
        .filter(old -> job.schedulerId().isEmpty() || old.schedulerId().equals(job.schedulerId()))
        .toList();
  }

  private Optional<Map<Key, List<JobStatus>>> history(Host host, List<JobTracker> jobs) {
    if (jobs.isEmpty()) {
      return Optional.of(Map.of());
    }
    String subject = "the records of " + host.name();
    try {
      List<JobStatus> records = cluster.scheduler(jobs.get(0)).history(host, refs(jobs));
      monitor.failures().worked(subject);
      return Optional.of(index(records));
    } catch (ClusterException e) {
      if (!monitor.closed().isDone()) {
        monitor
            .failures()
            .failed(subject, "Berth cannot read how jobs ended, and keeps asking.", e);
      }
      return Optional.empty();
    }
  }

  /**
   * Picks the job from among its twins: the one that ran the command, or else one that still may.
   */
  private static Optional<JobStatus> own(JobTracker job, List<JobStatus> statuses) {
    boolean claimed = !job.markers().attempts().isEmpty();
    return statuses.stream()
        .filter(status -> !claimed || status.schedulerId().equals(job.schedulerId()))
        .min(
            Comparator.comparing((JobStatus status) -> status.state().isFinal())
                .thenComparing(status -> !status.schedulerId().equals(job.schedulerId())));
  }

  /** A twin, or a job whose cancelling did not reach the scheduler, only wastes resources. */
  private static boolean isUnwanted(JobTracker job, JobStatus status) {
    boolean twin =
        !job.markers().attempts().isEmpty() && !status.schedulerId().equals(job.schedulerId());
    boolean waits = status.state() == JobState.PENDING || status.state() == JobState.HELD;
    boolean overdue = !status.state().isFinal() && job.sincePlaced().compareTo(NEW_FOR) > 0;
    return (waits && twin) || ((waits || overdue) && job.markers().cancelledBy().isPresent());
  }

  private static Key key(JobTracker job) {
    JobRef ref = job.ref().orElseThrow();
    return new Key(ref.jobName(), ref.index());
  }

  private static Map<Key, List<JobStatus>> index(List<JobStatus> statuses) {
    return statuses.stream()
        .collect(groupingBy(status -> new Key(status.jobName(), status.index())));
  }

  private static List<JobRef> refs(List<JobTracker> jobs) {
    return jobs.stream().flatMap(job -> job.ref().stream()).toList();
  }
}
