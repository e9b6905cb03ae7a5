package dev.berth;

import java.time.Duration;
import java.time.Instant;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;

/** What was known of a run when it was read. It does no I/O, and holds no secret. Immutable. */
public interface RunInfo {
  /** What was submitted. Later releases may add kinds. */
  enum Kind {
    /** A batch job, or one point of a sweep. {@link Cluster#job(String)} opens it. */
    JOB,
    /** A whole sweep. {@link Cluster#sweep(String)} opens it. */
    SWEEP,
    /** An allocation. {@link Cluster#allocation(String)} opens it. */
    ALLOCATION,
    /** A user's own script. If it made several jobs, their ids are its id, a dot and a number. */
    SCRIPT
  }

  /** Returns Berth's id. */
  String id();

  /** Returns what was submitted, which says how to open it. */
  Kind kind();

  /** Returns the name, which other runs may have too. */
  String name();

  /**
   * Returns the state. A run with several jobs has a final state once all have ended. That is
   * {@code SUCCEEDED} if all succeeded. Otherwise it is the state that the unsuccessful jobs share,
   * or {@code FAILED} if their states differ.
   */
  JobState state();

  /**
   * Returns the reason for the state, or empty text. It also says when the scheduler has not
   * confirmed a state, which is then the last one known.
   */
  String reason();

  /**
   * Returns how many of its jobs are in each state that occurs. A point counts as its latest job.
   */
  Map<JobState, Integer> counts();

  /** Returns when it was submitted, by the clock of the machine that submitted it. */
  Instant created();

  /**
   * Returns how long at least one of its jobs was running, over all attempts. Time spent waiting
   * does not count. It is empty before the start, and where nothing recorded the time, as for a
   * user's own script.
   */
  Optional<Duration> elapsed();

  /** Returns the exit code of a single job that has ended with one. */
  OptionalInt exitCode();

  /**
   * Returns what was asked for, with the profile's defaults. For a sweep it is what the first point
   * asked for before any retry, and for a user's own script it is {@link Resources#none()}.
   */
  Resources resources();

  /**
   * Returns the command in words, for people and not for a shell. It may have many lines. For a
   * whole sweep it is the first point's, for a script the file's name, and for an allocation empty.
   */
  String command();

  /** Returns the code, if the command ran from a {@link Project}. */
  Optional<Code> code();

  /**
   * Returns a JSON object with {@code "format": 1} and a field for each getter that has a value.
   * Times are in ISO 8601. Later releases may add fields.
   */
  String toJson();
}
