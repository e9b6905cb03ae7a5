package dev.berth;

import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiConsumer;
import java.util.function.UnaryOperator;

/**
 * One job for each point of a {@link Grid}. It prints as a table of parameters, state, time and
 * exit code. Thread-safe.
 */
public interface Sweep {
  /** Returns the id for {@link Cluster#sweep(String)}. */
  String id();

  /** Returns the sweep's name. */
  String name();

  /** Returns the points, in grid order. */
  List<Point> points();

  /** Returns the latest job of each point, in grid order. */
  List<Job> jobs();

  /** Returns how many points are in each state that occurs. It does no I/O. */
  Map<JobState, Integer> counts();

  /**
   * Tells whether some points have not been handed to the scheduler, because of the site's limit on
   * queued jobs or of {@link SweepSpec#maxParallel(int)}. They are submitted as room comes, but
   * only while some program has this sweep open. The same holds for a packed sweep whose workers
   * have all died.
   */
  boolean needsClient();

  /**
   * Reads what each point has appended to {@code $BERTH_METRICS} so far, in grid order. Every call
   * fetches the files whole.
   *
   * @throws JobException if a point's file has more than 64 MiB, or all have more than 512 MiB
   * @throws NotFoundException if the sweep has been deleted
   */
  Metrics metrics();

  /** Returns the folder on the cluster that holds each point's output folder, under its name. */
  String outputDirectory();

  /**
   * Waits until every point has ended, and returns this. Giving up cancels nothing.
   *
   * @throws JobException if all that is left is held for an error, or can never start
   */
  Sweep await();

  /**
   * Like {@link #await()}, for a while.
   *
   * @throws WaitTimeoutException if a point is still queued or running after {@code timeout}
   */
  Sweep await(Duration timeout);

  /** Waits like {@link #await()}, and passes on each result as it comes, on the calling thread. */
  void forEachResult(BiConsumer<Point, JobResult> results);

  /**
   * Returns a future that completes with this when every point has ended, in whatever state. It
   * fails where {@link #await()} would throw, and when the cluster is closed. It holds no thread
   * while it waits, and its continuations may block. Cancelling it cancels no job.
   */
  CompletableFuture<Sweep> onExit();

  /** Cancels every point that has not ended, without waiting for them to stop. */
  void cancel();

  /**
   * Submits a new job for each point that has ended in anything but success, and returns these. A
   * point keeps its checkpoint and output folders, and its earlier job keeps its logs and state.
   */
  List<Job> retryFailed();

  /**
   * Like {@link #retryFailed()}, with a change to each failed point's latest spec, as for {@link
   * Job#retry(UnaryOperator)}. Later retries keep it. A point that another caller retries first is
   * left out.
   */
  List<Job> retryFailed(UnaryOperator<JobSpec> change);

  /**
   * Removes the sweep's run directory, with all logs, checkpoints and output folders.
   *
   * @throws JobException if a point has not ended
   */
  void delete();
}
