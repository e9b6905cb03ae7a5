package dev.berth;

import java.time.Instant;
import java.util.Optional;
import java.util.OptionalInt;

/** One start of a job's command. */
public interface Attempt {
  /** Returns the number, from 1: what the command saw in {@code BERTH_ATTEMPT}. */
  int number();

  /** Returns the node it ran on. */
  String node();

  /** Returns {@code RUNNING}, or what ended it, such as {@code PREEMPTED} or {@code TIMED_OUT}. */
  JobState state();

  /** Returns the command's exit code, if it got as far as exiting. */
  OptionalInt exitCode();

  /** Returns when it started, by the node's clock. */
  Instant started();

  /** Returns when it ended, if it had the chance to record that. */
  Optional<Instant> ended();

  /** Returns where this attempt's output starts in {@link Job#stdoutLog()}. */
  long stdoutOffset();

  /** Returns where this attempt's output starts in {@link Job#stderrLog()}. */
  long stderrOffset();
}
