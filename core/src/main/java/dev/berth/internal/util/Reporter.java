package dev.berth.internal.util;

import dev.berth.Progress;
import dev.berth.ProgressListener;
import java.time.Duration;
import java.util.Optional;
import java.util.OptionalDouble;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Sends progress events to the user's listener and to the log. */
public final class Reporter {
  private static final Logger LOG = LoggerFactory.getLogger("dev.berth.progress");

  private final ProgressListener listener;

  public Reporter(ProgressListener listener) {
    this.listener = listener;
  }

  public void status(String subject, String message) {
    LOG.info("{}: {}", subject, message);
    send(Progress.Kind.STATUS, subject, message);
  }

  /** Reports a share of the work as done, with the time left estimated from the time it took. */
  public void status(String subject, String message, double fraction, Duration took) {
    Optional<Duration> left =
        fraction > 0
            ? Optional.of(Duration.ofSeconds((long) (took.toSeconds() * (1 - fraction) / fraction)))
            : Optional.empty();
    status(subject, message, fraction, left);
  }

  public void status(String subject, String message, double fraction, Optional<Duration> left) {
    LOG.debug("{}: {}", subject, message);
    send(
        new ProgressEvent(
            Progress.Kind.STATUS, subject, message, OptionalDouble.of(fraction), left));
  }

  public void notice(String subject, String message) {
    LOG.info("{}: {}", subject, message);
    send(Progress.Kind.NOTICE, subject, message);
  }

  public void done(String subject, String message) {
    LOG.debug("{}: {}", subject, message);
    send(Progress.Kind.DONE, subject, message);
  }

  private void send(Progress.Kind kind, String subject, String message) {
    send(new ProgressEvent(kind, subject, message, OptionalDouble.empty(), Optional.empty()));
  }

  private void send(ProgressEvent event) {
    try {
      listener.onProgress(event);
    } catch (RuntimeException e) {
      LOG.warn("The progress listener failed", e);
    }
  }

  private record ProgressEvent(
      Kind kind,
      String subject,
      String message,
      OptionalDouble fraction,
      Optional<Duration> remaining)
      implements Progress {
    @Override
    public String toString() {
      return subject + ": " + message;
    }
  }
}
