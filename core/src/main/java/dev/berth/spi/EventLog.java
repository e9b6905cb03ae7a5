package dev.berth.spi;

import java.util.List;

/** A file to which the scheduler appends what happens to all of Berth's jobs from one host. */
public interface EventLog {
  /**
   * Returns the file's absolute path. It need not exist yet.
   *
   * @param machine the {@link Site#machine()} of the submit host, which Berth may not reach
   */
  String path(String workDir, String machine);

  /**
   * Reads the events in a piece of the file, which may start and end in the middle of one.
   *
   * @param text one character for each byte
   */
  Events parse(String text);

  /**
   * What a piece of the file held.
   *
   * @param statuses the state after each event that changes one, in order
   * @param consumed how many characters the complete events took; the rest comes again
   */
  record Events(List<JobStatus> statuses, int consumed) {}
}
