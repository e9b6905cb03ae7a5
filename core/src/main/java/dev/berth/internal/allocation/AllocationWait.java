package dev.berth.internal.allocation;

import dev.berth.ClusterException;
import dev.berth.ConnectionException;
import dev.berth.ConnectionException.Kind;
import dev.berth.JobException;
import dev.berth.JobState;
import dev.berth.internal.job.JobExplainer;
import dev.berth.internal.job.JobMonitor;
import dev.berth.internal.job.JobTracker;
import dev.berth.internal.util.Deadline;
import dev.berth.internal.util.Reporter;
import dev.berth.spi.Explanation;
import dev.berth.spi.Units;
import java.time.Duration;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One wait for a holder to start. It says why it waits, and gives up on a hopeless request. */
final class AllocationWait {
  private static final Logger LOG = LoggerFactory.getLogger(AllocationWait.class);
  private static final Duration FIRST_QUESTION = Duration.ofSeconds(3);
  private static final Duration LONGEST_SILENCE = Duration.ofMinutes(10);

  private final JobMonitor monitor;
  private final JobTracker job;
  private final Reporter reporter;
  private final String subject;
  private Duration silence = FIRST_QUESTION;
  private Deadline nextQuestion;
  private String shown = "";

  AllocationWait(JobMonitor monitor, JobTracker job) {
    this.monitor = monitor;
    this.job = job;
    this.reporter = monitor.engine().reporter();
    this.subject = "allocation " + job.facts().id();
    this.nextQuestion = monitor.engine().clock().in(FIRST_QUESTION);
  }

  /** Waits until the holder takes orders, or its job has ended. */
  void await(Duration timeout) {
    try {
      monitor.await(
          job.changes(),
          () -> isHeld() || job.state().isFinal(),
          this::look,
          timeout,
          () ->
              "%s is not granted after %s (%s). It stays in the queue until you close() it."
                  .formatted(JobExplainer.title(job.facts()), Units.format(timeout), shown));
    } finally {
      if (!shown.isEmpty()) {
        reporter.done(subject, isHeld() ? "granted" : "not granted");
      }
    }
  }

  private boolean isHeld() {
    return job.markers().holder().isPresent() && job.markers().lastAttempt().isPresent();
  }

  private void look() {
    if (shown.isEmpty()) {
      show("waiting for " + job.facts().shape().resources());
    }
    boolean queued = job.state() == JobState.PENDING || job.state() == JobState.HELD;
    if (job.isStuck()) {
      throw hopeless(JobExplainer.title(job.facts()) + " cannot start: " + job.reason() + ".");
    }
    if (queued && nextQuestion.passed()) {
      silence = Deadline.shorter(silence.multipliedBy(3), LONGEST_SILENCE);
      nextQuestion = monitor.engine().clock().in(silence);
      ask();
    }
  }

  private void ask() {
    Explanation why;
    try {
      why = JobExplainer.explain(monitor.engine(), job);
    } catch (ClusterException e) {
      // A link that is down is no reason to give up a place in the queue.
      boolean refused = e instanceof ConnectionException link && link.kind() != Kind.LOST;
      if (refused || Thread.currentThread().isInterrupted()) {
        throw e;
      }
      LOG.debug("The scheduler did not say why {} waits: {}", subject, e.getMessage());
      return;
    }
    if (why.hopeless()) {
      throw hopeless(why.text());
    }
    show(why.text().replace(JobExplainer.title(job.facts()) + " is ", ""));
  }

  private JobException hopeless(String words) {
    return new JobException(job.facts().id(), words, null);
  }

  private void show(String status) {
    if (!status.equals(shown)) {
      shown = status;
      reporter.status(subject, status);
    }
  }
}
