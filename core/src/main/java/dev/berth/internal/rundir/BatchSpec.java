package dev.berth.internal.rundir;

import java.time.Instant;
import java.util.List;
import java.util.OptionalInt;

/**
 * One call to the scheduler, as it is recorded before the call is made.
 *
 * @param host the submit host as the profile names it
 * @param machine the submit host's own name for itself
 * @param points for a sweep, the folder of each job of the array: {@code 17}, or {@code 17.1} for
 *     that point's first retry
 */
public record BatchSpec(
    String jobName,
    String scheduler,
    String host,
    String machine,
    Instant created,
    List<String> points,
    OptionalInt maxParallel) {

  /** A sweep's lone point goes as a plain job, which also serves a site that allows no arrays. */
  public boolean isArray() {
    return points.size() > 1;
  }
}
