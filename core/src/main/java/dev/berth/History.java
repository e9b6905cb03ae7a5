package dev.berth;

import java.util.List;

/**
 * The runs in a work directory at one moment, newest first. It prints as a table of the newest.
 * Immutable.
 */
public interface History extends Iterable<RunInfo> {
  /** Returns all the runs, newest first. A sweep is one run, and so is a script with many jobs. */
  List<RunInfo> runs();

  /**
   * Returns the newest run with exactly this name, whatever its state.
   *
   * @throws NotFoundException if there is none
   */
  RunInfo latest(String name);
}
