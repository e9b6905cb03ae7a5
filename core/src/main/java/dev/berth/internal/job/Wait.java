package dev.berth.internal.job;

import dev.berth.WaitTimeoutException;
import dev.berth.internal.cluster.ClusterContext;
import dev.berth.internal.util.Deadline;
import dev.berth.internal.util.Signal;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.Future;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;

/** One wait on a user's thread, for a job, a log, an allocation or a sweep. */
public final class Wait {
  private static final Duration BETWEEN_CHECKS = Duration.ofSeconds(1);

  private final ClusterContext cluster;
  private final Signal changes;
  private final String subject;
  private final Deadline deadline;
  private String shown = "";

  /** {@code subject} heads the progress reports. */
  public Wait(ClusterContext cluster, Signal changes, String subject, Duration timeout) {
    this.cluster = cluster;
    this.changes = changes;
    this.subject = subject;
    this.deadline = cluster.clock().in(timeout);
  }

  /**
   * Waits until {@code done}. Meanwhile it brings back a link that needs a prompt.
   *
   * @param check runs after each change and once a second, and throws if waiting cannot help
   */
  public void until(BooleanSupplier done, Runnable check, Supplier<String> timeoutMessage) {
    for (Future<?> change = changes.next(); !done.getAsBoolean(); change = changes.next()) {
      cluster.checkOpen();
      check.run();
      if (deadline.passed()) {
        throw new WaitTimeoutException(timeoutMessage.get());
      }
      cluster.hosts().any().link().promptIfNeeded();
      cluster.clock().isDoneWithin(change, deadline.left(BETWEEN_CHECKS));
    }
  }

  /** Reports a status, unless it is the one that was reported last. */
  public void show(String status) {
    if (!status.equals(shown)) {
      shown = status;
      cluster.reporter().status(subject, status);
    }
  }

  /** Reports a status with the share of the work that is done. */
  public void show(String status, double fraction, Optional<Duration> left) {
    shown = status;
    cluster.reporter().status(subject, status, fraction, left);
  }

  public String shown() {
    return shown;
  }

  /** Ends the reports with this status, if there were any. */
  public void finish(String status) {
    if (!shown.isEmpty()) {
      cluster.reporter().done(subject, status);
    }
  }
}
