package dev.berth;

import java.time.Instant;

/** A change of a job's state, as {@link Cluster#onEvent} reports it. Immutable. */
public interface StateEvent {
  /** Returns the id of the job, allocation or sweep's point, for {@link Cluster#job(String)}. */
  String id();

  /** Returns the new state. The job may have left it by the time that a listener hears of it. */
  JobState state();

  /**
   * Returns when the state changed. Where the job recorded that itself, as for a start or an exit,
   * it is the node's time, in whole seconds. Otherwise it is when Berth learnt of the change. It is
   * never before the time of the same job's previous event.
   */
  Instant time();
}
