package dev.berth;

import java.time.Duration;
import java.util.Optional;
import java.util.OptionalDouble;

/** News of something that takes a while. */
public interface Progress {
  /** What sort of news it is. More kinds may come. */
  enum Kind {
    /** How things stand. It replaces the earlier status of the same subject. */
    STATUS,
    /** A line worth keeping, such as a site's notice or a build's output. */
    NOTICE,
    /** The subject needs no more waiting for. */
    DONE
  }

  /** Returns what sort of news it is. */
  Kind kind();

  /** Returns what the news is about, such as {@code allocation 20260101-120000-abc123}. */
  String subject();

  /** Returns the news, in plain words. */
  String message();

  /** Returns how much is done, from 0 to 1, where that is known. */
  OptionalDouble fraction();

  /** Returns an estimate of the time left, where there is one. */
  Optional<Duration> remaining();
}
