package dev.berth;

import java.time.Instant;

/** A change of a job's state. Immutable. */
public interface StateEvent {
  /** Returns the job's id. */
  String id();

  /** Returns the new state. */
  JobState state();

  /** Returns when it changed. */
  Instant time();
}
