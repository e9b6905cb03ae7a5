package dev.berth.spi;

import java.util.List;

/** What the reply to a submit command means. */
public sealed interface SubmitOutcome {
  /**
   * The job is queued.
   *
   * @param schedulerId the id of the job, or of the array as a whole
   * @param notices other lines that the site printed, for the user
   */
  record Accepted(String schedulerId, List<String> notices) implements SubmitOutcome {}

  /**
   * The job is certainly not queued, and asking again would not help.
   *
   * @param message the scheduler's own message, and the fix if one is known
   */
  record Refused(String message) implements SubmitOutcome {}

  /**
   * The job is certainly not queued, because the user or the queue has too many jobs.
   *
   * @param message the scheduler's own message
   */
  record Full(String message) implements SubmitOutcome {}

  /**
   * The job is certainly not queued, because this host's queue does not answer. Berth tries the
   * next submit host, or waits for the only one.
   *
   * @param message the scheduler's own message
   */
  record Down(String message) implements SubmitOutcome {}

  /**
   * The job may or may not be queued. Berth looks it up by name, and submits again if it is absent.
   *
   * @param message the scheduler's own message
   */
  record Unclear(String message) implements SubmitOutcome {}
}
