package dev.berth;

import java.time.Instant;
import java.util.Optional;

/** What was known of a job, a sweep or an allocation when it was read. Immutable. */
public interface RunInfo {
  /** Returns the id. */
  String id();

  /** Returns the name. */
  String name();

  /** Returns the state. */
  JobState state();

  /** Returns when it was submitted. */
  Instant created();

  /** Returns the command in words, without secrets. */
  String command();

  /** Returns the code, if the command ran from a {@link Project}. */
  Optional<Code> code();

  /** Returns this as a JSON object. */
  String toJson();
}
