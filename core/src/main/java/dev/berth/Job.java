package dev.berth;

import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;

/**
 * A batch job. It outlives this program: {@link Cluster#job(String)} finds it again from any
 * machine. Thread-safe.
 */
public interface Job extends Output {
  /** Returns Berth's id for the job. */
  String id();

  /** Returns the job's name. For a point of a sweep, it is the point's name. */
  String name();

  /** Tells whether this job holds an allocation, which {@link Cluster#allocation} attaches to. */
  boolean isAllocation();

  /**
   * Returns the scheduler's id, as {@code squeue} or {@code condor_q} shows it. It is empty text
   * for a job that has not been handed to the scheduler, such as a sweep's point that waits for
   * room. A {@link SweepSpec#packed packed} point has its worker's id, once {@link #state} shows
   * that it has started.
   */
  String schedulerId();

  /** Returns the latest known state. It does no I/O, so it is free to call in a loop. */
  JobState state();

  /** Returns the attempts known so far, oldest first. It does no I/O. */
  List<Attempt> attempts();

  /** Says in plain words why the job waits or how it ended, and what to do. Asks the scheduler. */
  String explain();

  /** Returns the time, CPU and memory used, against what was asked. Asks the scheduler. */
  Usage usage();

  /**
   * Reads what the command has appended to {@code $BERTH_METRICS} so far, over all attempts. A
   * retry that inherits a checkpoint starts with the old job's lines. All jobs of a sweep's point
   * share one file.
   *
   * @throws JobException if the file has more than 64 MiB
   * @throws NotFoundException if the job has been deleted
   */
  Metrics metrics();

  /** Returns the folder on the cluster that the command sees in {@code BERTH_OUTPUT_DIR}. */
  String outputDirectory();

  /**
   * Returns the folder on the cluster that the command sees in {@code BERTH_CHECKPOINT_DIR}. It may
   * not exist until the job starts. All jobs of a sweep's point share one.
   */
  String checkpointDirectory();

  /**
   * Reads the job's row of the {@link Cluster#history() history}.
   *
   * @throws NotFoundException if the job has been deleted
   */
  RunInfo info();

  /**
   * Reads what was submitted, before the site's defaults and without the values of secret
   * variables: see {@link Command#missingSecrets()}. It is empty for an allocation, a script, a job
   * that release 0.1.0 submitted, and one whose environment cannot go to JSON.
   *
   * @throws NotFoundException if the job has been deleted
   */
  Optional<JobSpec> spec();

  /**
   * Waits until the job ends. Giving up does not cancel it.
   *
   * @throws JobException if the job is held for an error, or can never start
   * @throws ConnectionException if the link is gone and only the user can bring it back
   */
  JobResult await();

  /**
   * Like {@link #await()}, for a while.
   *
   * @throws WaitTimeoutException if it is still queued or running after {@code timeout}
   */
  JobResult await(Duration timeout);

  /**
   * Returns a future that completes when the job ends, and fails where {@link #await()} would
   * throw. Cancelling it does not cancel the job. Its continuations may block.
   */
  CompletableFuture<JobResult> onExit();

  /**
   * Calls {@code listener} with the present state and then with each change, one call at a time. A
   * listener that blocks delays no other. States that come and go between two polls are left out.
   */
  void onStateChange(Consumer<JobState> listener);

  /** Cancels the job, without waiting for it to stop. Does nothing to a job that has ended. */
  void cancel();

  /** Like {@link #retry(UnaryOperator)}, with no change. */
  default Job retry() {
    return retry(UnaryOperator.identity());
  }

  /**
   * Submits a new job that goes on from this one's checkpoint. Any program may call this, not only
   * the one that submitted the job. It runs the snapshot that this job ran, and needs no local
   * folder, unless the change names another project. The new job has a checkpoint of its own, so
   * this one can be deleted or retried again. For a sweep's point it is the point's next job, as
   * with {@link Sweep#retryFailed(UnaryOperator)}.
   *
   * @param change gets the {@link #spec()} without its key and its dependencies. If this job never
   *     started, the new one waits for the same dependencies again, and dependencies that the
   *     change adds replace those that failed. Secrets that are no longer on the cluster must be
   *     given again here.
   * @throws JobException if this job has not ended, or a later job of the same point has not
   * @throws NotFoundException if this job, its code or its input has been removed
   * @throws RefusedException if it has no spec, lacks a secret, or waits for a job that failed
   */
  Job retry(UnaryOperator<JobSpec> change);

  /** Lets a {@code HELD} job run. */
  void releaseHold();

  /**
   * Removes the job's run directory, with its logs, checkpoints and output folder. Logs in a {@link
   * JobSpec#logDirectory(String) log folder} stay. The jobs of one {@link Cluster#submitScript
   * script} share a run directory, so all of them must have ended, and all go.
   *
   * @throws JobException if the job has not ended, or is a point of a sweep
   */
  void delete();
}
