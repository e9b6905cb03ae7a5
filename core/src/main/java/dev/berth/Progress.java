package dev.berth;

import java.time.Duration;
import java.util.Optional;
import java.util.OptionalDouble;

/** A report on something that takes a while. */
public interface Progress {
  /** What sort of report it is. More kinds may come. */
  enum Kind {
    /** The current status. It replaces the earlier status of the same subject. */
    STATUS,
    /** A line worth keeping, such as a site's notice or a build's output. */
    NOTICE,
    /** The wait for the subject is over. */
    DONE
  }

  /** Returns what sort of report it is. */
  Kind kind();

  /** Returns what the report is about, such as {@code allocation 20260101-120000-abc123}. */
  String subject();

  /** Returns the message. */
  String message();

  /** Returns how much is done, from 0 to 1, where that is known. */
  OptionalDouble fraction();

  /** Returns an estimate of the time left, where there is one. */
  Optional<Duration> remaining();
}
