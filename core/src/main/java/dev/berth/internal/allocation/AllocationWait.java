package dev.berth.internal.allocation;

import dev.berth.ClusterException;
import dev.berth.ConnectionException;
import dev.berth.ConnectionException.Kind;
import dev.berth.JobException;
import dev.berth.JobState;
import dev.berth.internal.cluster.ClusterContext;
import dev.berth.internal.job.JobExplainer;
import dev.berth.internal.job.JobTracker;
import dev.berth.internal.job.UnschedulableCheck;
import dev.berth.internal.job.Wait;
import dev.berth.internal.util.AbortedException;
import dev.berth.internal.util.Deadline;
import dev.berth.spi.Explanation;
import dev.berth.spi.Units;
import java.time.Duration;
import java.util.Optional;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** What a wait for an allocation shows, and when it gives up. */
final class AllocationWait {
  private static final Logger LOG = LoggerFactory.getLogger(AllocationWait.class);
  private static final Duration FIRST_PAUSE = Duration.ofSeconds(3);
  private static final Duration LONGEST_PAUSE = Duration.ofMinutes(10);

  private final ClusterContext cluster;
  private final JobTracker job;
  private final Duration timeout;
  private final Wait wait;
  private Duration pause = FIRST_PAUSE;
  private Deadline nextExplanation;

  AllocationWait(ClusterContext cluster, JobTracker job, Duration timeout) {
    this.cluster = cluster;
    this.job = job;
    this.timeout = timeout;
    this.wait = new Wait(cluster, job.changes(), "allocation " + job.id(), timeout);
    this.nextExplanation = cluster.clock().in(pause);
  }

  /** Waits until the holder can start commands, or its job has ended. */
  void await() {
    try {
      wait.until(
          () -> isGranted(job) || job.hasEnded(),
          this::check,
          () ->
              "%s is not granted after %s (%s). It stays in the queue until you close() it."
                  .formatted(job.facts().title(), Units.format(timeout), wait.shown()));
    } finally {
      wait.finish(isGranted(job) ? "granted" : "not granted");
    }
  }

  static boolean isGranted(JobTracker job) {
    return job.markers().holder().isPresent() && job.hasStarted();
  }

  /** The check for a wait with no thread, which must not block on the scheduler. */
  static void throwIfHopeless(JobTracker job, UnschedulableCheck unschedulable) {
    throwIfStuck(job);
    Optional<String> why = unschedulable.whyHopeless(job);
    if (why.isPresent()) {
      throw job.facts().error("cannot start. " + why.get());
    }
  }

  private static void throwIfStuck(JobTracker job) {
    if (job.isStuck()) {
      throw job.facts().error("cannot start: " + job.reason() + ".");
    }
  }

  private void check() {
    if (wait.shown().isEmpty()) {
      wait.show("waiting for " + job.facts().shape().resources());
    }
    throwIfStuck(job);
    if ((job.state() == JobState.PENDING || job.state() == JobState.HELD)
        && nextExplanation.passed()) {
      pause = Deadline.shorter(pause.multipliedBy(3), LONGEST_PAUSE);
      nextExplanation = cluster.clock().in(pause);
      explain();
    }
  }

  private void explain() {
    Explanation why;
    try {
      why = JobExplainer.explain(cluster, job);
    } catch (ClusterException e) {
      // A link that is down is no reason to give up a place in the queue.
      boolean loginRefused = e instanceof ConnectionException link && link.kind() != Kind.LOST;
      if (loginRefused || e instanceof AbortedException) {
        throw e;
      }
      LOG.debug("The scheduler did not say why {} waits: {}", job.id(), e.getMessage());
      return;
    }
    if (why.hopeless()) {
      throw new JobException(job.id(), why.text(), null);
    }
    wait.show(why.text().replace(job.facts().title() + " is ", ""));
  }
}
