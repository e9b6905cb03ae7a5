package dev.berth.internal.util;

import dev.berth.ClusterException;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Tells the user of background work that keeps failing: once when it has failed twice in a row, and
 * once when it works again.
 */
public final class RepeatedFailures {
  private static final Logger LOG = LoggerFactory.getLogger(RepeatedFailures.class);
  private static final int TOLD_AT = 2;

  private record Streak(long count, String words) {}

  private final Reporter reporter;
  private final Map<String, Streak> streaks = new ConcurrentHashMap<>();

  public RepeatedFailures(Reporter reporter) {
    this.reporter = reporter;
  }

  /** Notes a failure; {@code effect} is a sentence on what it means for the user. */
  public void failed(String subject, String effect, RuntimeException error) {
    if (error instanceof AbortedException) {
      return;
    }
    LOG.debug("{}: {}", subject, effect, error);
    String words = effect + " " + words(error);
    Streak streak =
        streaks.merge(
            subject, new Streak(1, words), (old, fresh) -> new Streak(old.count + 1, words));
    if (streak.count == TOLD_AT) {
      reporter.notice(subject, words);
    }
  }

  public void worked(String subject) {
    Streak over = streaks.remove(subject);
    if (over != null && over.count >= TOLD_AT) {
      reporter.notice(subject, "It works again.");
    }
  }

  /** Returns the latest words on a subject that keeps failing. */
  public Optional<String> lasting(String subject) {
    return Optional.ofNullable(streaks.get(subject))
        .filter(streak -> streak.count >= TOLD_AT)
        .map(Streak::words);
  }

  private static String words(RuntimeException error) {
    return error instanceof ClusterException
        ? String.valueOf(error.getMessage())
        : error.toString();
  }
}
