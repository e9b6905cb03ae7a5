package dev.berth.internal.rundir;

import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;

/**
 * One call to the scheduler, as it is recorded before the call is made.
 *
 * @param host the submit host as the profile names it
 * @param machine the submit host's own name for itself
 * @param points for a sweep, the folder of each job of the array: {@code 17}, or {@code 17.1} for
 *     that point's first retry
 * @param workers for a packed sweep, the jobs that the scheduler gets in place of the points
 */
public record BatchSpec(
    String jobName,
    String scheduler,
    String host,
    String machine,
    Instant created,
    List<String> points,
    OptionalInt maxParallel,
    Optional<Workers> workers) {

  /** A sweep's lone point goes as a plain job, which also serves a site that allows no arrays. */
  public boolean isArray() {
    return jobs() > 1;
  }

  public boolean isPacked() {
    return workers.isPresent();
  }

  /** Returns how many jobs the scheduler gets. */
  public int jobs() {
    return workers.map(Workers::count).orElse(Math.max(1, points.size()));
  }

  /** Returns a number that is higher for a batch that takes over from another. */
  public int round() {
    return workers.map(Workers::round).orElse(0);
  }
}
