package dev.berth.internal.job;

import dev.berth.internal.cluster.ClusterContext;
import dev.berth.internal.util.Clock;
import dev.berth.internal.util.Deadline;
import dev.berth.internal.util.Poller;
import dev.berth.spi.Scheduler;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.concurrent.CompletableFuture;

/**
 * Decides when to ask the scheduler about all jobs: once every {@code queryInterval}, and sooner,
 * at doubling intervals, while a job is new or is ending unclearly.
 */
final class QueueWatcher {
  static final Duration NEW_FOR = Duration.ofSeconds(40);

  private static final Duration SHORTEST_GAP = Duration.ofSeconds(1);
  private static final Duration PATIENCE = Duration.ofSeconds(5);

  /** After this many queries within a minute, further ones keep {@link #BUSY_GAP} apart. */
  private static final int BURST = 10;

  private static final Duration BUSY_GAP = Duration.ofSeconds(5);

  private final Clock clock;
  private final Scheduler scheduler;
  private final TrackedJobs jobs;
  private final QueueQuery query;
  private final Poller poller;
  private final Duration interval;
  private final Deque<Deadline> burst = new ArrayDeque<>();
  private Deadline lastQuery;
  private Duration gap = SHORTEST_GAP;
  private CompletableFuture<Boolean> nextQuery = new CompletableFuture<>();
  private boolean demanded;
  private boolean everAsked;

  QueueWatcher(ClusterContext cluster, TrackedJobs jobs, QueueQuery query) {
    this.clock = cluster.clock();
    this.scheduler = cluster.scheduler();
    this.jobs = jobs;
    this.query = query;
    this.poller = cluster.poller("queue", this::step);
    this.lastQuery = clock.now();
    Duration configured = cluster.duration("queryInterval");
    this.interval = scheduler.cheapToQuery() ? Deadline.shorter(configured, PATIENCE) : configured;
  }

  /** Asks within a second if some job needs it, and starts the doubling anew. */
  void hurry() {
    synchronized (this) {
      gap = SHORTEST_GAP;
    }
    poller.stepWithin(Deadline.shorter(interval, SHORTEST_GAP));
  }

  void awaitQuery() {
    CompletableFuture<Boolean> answered;
    Duration pause;
    synchronized (this) {
      demanded = true;
      answered = nextQuery;
      pause = everAsked ? SHORTEST_GAP.minus(lastQuery.since()) : Duration.ZERO;
    }
    poller.stepWithin(pause);
    clock.isDoneWithin(answered, PATIENCE);
  }

  private Duration step() {
    CompletableFuture<Boolean> answered;
    boolean eager = jobs.all().stream().anyMatch(this::needsNews);
    synchronized (this) {
      if (!demanded && jobs.all().isEmpty()) {
        return Deadline.FOREVER;
      }
      burst.removeIf(Deadline::passed);
      Duration due = eager ? shortestGapNow() : interval;
      if (!demanded && lastQuery.since().compareTo(due) < 0) {
        return due.minus(lastQuery.since());
      }
      burst.addLast(clock.in(Duration.ofMinutes(1)));
      answered = nextQuery;
      nextQuery = new CompletableFuture<>();
      demanded = false;
      everAsked = true;
    }
    try {
      query.run();
    } finally {
      synchronized (this) {
        lastQuery = clock.now();
        gap = Deadline.shorter(gap.multipliedBy(2), interval);
      }
      answered.complete(true);
    }
    synchronized (this) {
      return gap;
    }
  }

  /** Keeps a loop that submits or cancels from causing a query every second. */
  private Duration shortestGapNow() {
    return burst.size() < BURST || scheduler.cheapToQuery()
        ? Duration.ZERO
        : Deadline.shorter(interval, BUSY_GAP);
  }

  private boolean needsNews(JobTracker job) {
    boolean isNew = !job.hasStarted() && job.wasActedOnWithin(NEW_FOR);
    boolean inEventLog =
        scheduler.eventLog().isPresent()
            && job.facts().hasWrapper()
            && job.report().status().isPresent();
    return job.batch().isPresent()
        && (job.snapshot().unsettled()
            || job.isDoubted()
            || job.mayBeStuck()
            || (isNew && !inEventLog));
  }
}
