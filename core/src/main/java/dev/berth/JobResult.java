package dev.berth;

import dev.berth.internal.json.JsonText;
import dev.berth.internal.json.ResultFormat;
import java.util.List;
import java.util.OptionalInt;

/** How a job ended. */
public interface JobResult {
  /** Returns the job's id. */
  String id();

  /** Returns the final state. A job can exit with 0 and still be {@code OUT_OF_MEMORY}. */
  JobState state();

  /** Returns the detail behind the state, such as who cancelled the job. It may be empty. */
  String reason();

  /** Returns the command's exit code in the last attempt, if it got as far as exiting. */
  OptionalInt exitCode();

  /** Returns each time the job was started, oldest first. */
  List<Attempt> attempts();

  /**
   * Returns the last 8 MiB of standard output, over all attempts, read as UTF-8. If there was more,
   * the first line says how much was cut. {@link Job#stdoutLog()} gives all of it, as bytes.
   */
  String stdout();

  /** Returns standard error, like {@link #stdout()}. */
  String stderr();

  /**
   * Tells whether {@link #stdout()} or {@link #stderr()} is not whole: it was cut, or the cluster
   * could not store all of it, as on a full disk. The text's first line says which.
   */
  boolean truncated();

  /** Tells whether the state is {@code SUCCEEDED}. */
  default boolean succeeded() {
    return state() == JobState.SUCCEEDED;
  }

  /**
   * Returns this if the job succeeded.
   *
   * @throws JobFailedException otherwise, with the cause and the end of standard error
   */
  JobResult orThrow();

  /**
   * Returns this as a JSON object with a format version. It holds the output as the command wrote
   * it, with any secret that the command printed.
   */
  default String toJson() {
    return JsonText.write(ResultFormat.write(this));
  }
}
