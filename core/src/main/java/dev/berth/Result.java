package dev.berth;

import dev.berth.internal.json.JsonText;
import dev.berth.internal.json.ResultFormat;

/** How a command ended. */
public interface Result {
  /** Returns the exit code: 128 plus the signal's number if a signal ended the command. */
  int exitCode();

  /** Tells whether the command was killed because its {@link Command#timeout} passed. */
  boolean timedOut();

  /**
   * Returns the last 8 MiB of standard output, read as UTF-8. If there was more, the first line
   * says how much was cut. {@link Execution#stdoutLog()} gives all of it, as bytes.
   */
  String stdout();

  /** Returns standard error, like {@link #stdout()}. */
  String stderr();

  /**
   * Tells whether {@link #stdout()} or {@link #stderr()} is not whole: it was cut, or the cluster
   * could not store all of it, as on a full disk. The text's first line says which.
   */
  boolean truncated();

  /** Tells whether the exit code is 0 and the command did not time out. */
  default boolean succeeded() {
    return exitCode() == 0 && !timedOut();
  }

  /**
   * Returns this if the command succeeded.
   *
   * @throws CommandFailedException otherwise, with the end of standard error
   */
  Result orThrow();

  /**
   * Returns this as a JSON object with a format version. It holds the output as the command wrote
   * it, with any secret that the command printed.
   */
  default String toJson() {
    return JsonText.write(ResultFormat.write(this));
  }
}
