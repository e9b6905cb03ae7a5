package dev.berth.internal.sweep;

import dev.berth.internal.job.JobTracker;

/**
 * One job of a sweep.
 *
 * @param point the point's position in the grid
 * @param retry 0 for the point's first job
 */
record PointTry(int point, int retry, JobTracker job) {
  /** Returns the name of the job's folder, which is also the end of its id. */
  static String name(int point, int retry) {
    return retry == 0 ? Integer.toString(point) : point + "." + retry;
  }

  String name() {
    return name(point, retry);
  }

  String nextName() {
    return name(point, retry + 1);
  }

  /** Returns the position of the point that a job with this name belongs to. */
  static int pointOf(String name) {
    return Integer.parseInt(name.split("\\.", -1)[0]);
  }

  /** Tells whether it has yet to be handed to the scheduler. */
  boolean waits() {
    return job.awaitsSubmission();
  }
}
