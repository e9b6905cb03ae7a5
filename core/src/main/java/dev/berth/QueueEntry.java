package dev.berth;

import java.time.Duration;
import java.util.List;
import java.util.Optional;

/** One job in the scheduler's queue at one moment, whether or not Berth submitted it. */
public interface QueueEntry {
  /**
   * Returns the scheduler's own id, such as {@code 4711}, {@code 4711_3} or {@code 12.0}. Where two
   * submit hosts have a job of the same id, {@code @} and the host follow.
   */
  String schedulerId();

  /** Returns the name as the scheduler has it. That of a Berth job ends in its id. */
  String name();

  /** Returns the job's owner. */
  String user();

  /** Returns where the job stands. */
  JobState state();

  /** Returns why it waits or is held, in the scheduler's words, or an empty string. */
  String reason();

  /** Returns the nodes that it runs on: none while it waits. */
  List<String> nodes();

  /** Returns the GPUs that it holds or asks for, over all its nodes. */
  int gpus();

  /** Returns how long it has run. */
  Duration elapsed();

  /** Returns its time limit, if it has one. */
  Optional<Duration> timeLimit();

  /** Returns the id of the Berth job, allocation or sweep that this is, if it is one. */
  Optional<String> berthId();
}
