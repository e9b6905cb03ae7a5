package dev.berth.internal.rundir;

import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;

/**
 * What {@code spec.json} holds.
 *
 * @param command the command in words, for people
 * @param code the snapshot of the command's project; for a sweep, that of its first point
 * @param shapes one for a job, and one for each group of like points in a sweep
 * @param batch the call that submits the run; a sweep's calls have folders of their own
 * @param workers set for a packed sweep
 */
public record RunSpec(
    String id,
    Kind kind,
    String name,
    Instant created,
    Optional<String> key,
    String command,
    Optional<Snapshot> code,
    List<JobShape> shapes,
    Optional<BatchSpec> batch,
    List<PointSpec> points,
    OptionalInt maxParallel,
    Optional<Workers> workers) {

  /** What a run directory is for. */
  public enum Kind {
    JOB,
    ALLOCATION,
    SCRIPT,
    SWEEP
  }

  /**
   * One point of a sweep.
   *
   * @param shape an index into the run's shapes
   * @param output the name of its output folder
   */
  public record PointSpec(Map<String, String> values, int shape, String output) {}

  /** Returns the spec of a run that is not a sweep, and has no submit host yet. */
  public static RunSpec single(
      Kind kind,
      String name,
      Optional<String> key,
      String command,
      Optional<Snapshot> code,
      JobShape shape) {
    return new RunSpec(
        RunIds.forKey(key),
        kind,
        name,
        Instant.now(),
        key,
        command,
        code,
        List.of(shape),
        Optional.empty(),
        List.of(),
        OptionalInt.empty(),
        Optional.empty());
  }

  /** Returns the index into {@link #shapes} for a sweep's job, named as in a {@link BatchSpec}. */
  public int shapeIndex(String jobName) {
    return points.get(Integer.parseInt(jobName.split("\\.", -1)[0])).shape();
  }

  public RunSpec with(BatchSpec submission) {
    return new RunSpec(
        id,
        kind,
        name,
        created,
        key,
        command,
        code,
        shapes,
        Optional.of(submission),
        points,
        maxParallel,
        workers);
  }
}
