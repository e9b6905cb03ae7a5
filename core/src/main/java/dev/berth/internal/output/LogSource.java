package dev.berth.internal.output;

import dev.berth.internal.output.FileChunk.Range;

/** Where the two output streams of a job or a command are read from. */
public interface LogSource {
  /**
   * Reads a piece of each stream.
   *
   * @param wait whether to wait, perhaps only for a while, if neither range has bytes yet
   */
  Fetch fetch(Range stdout, Range stderr, boolean wait);

  /** Called before a reader waits for the end. */
  default void beforeFollowing() {}

  /**
   * What was read.
   *
   * @param ended whether the sizes are final
   */
  record Fetch(FileChunk stdout, FileChunk stderr, boolean ended) {}
}
