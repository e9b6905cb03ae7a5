package dev.berth;

/** The runs in a work directory, newest first. It prints as a table. Immutable. */
public interface History extends Iterable<RunInfo> {
  /**
   * Returns the newest run of this name.
   *
   * @throws NotFoundException if there is none
   */
  RunInfo latest(String name);
}
