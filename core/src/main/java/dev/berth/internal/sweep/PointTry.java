package dev.berth.internal.sweep;

/**
 * The place of one job in a sweep.
 *
 * @param point the point's position in the grid
 * @param retry 0 for the point's first job
 * @param shape an index into the run's shapes
 */
record PointTry(int point, int retry, int shape) {
  /** Returns the name of the job's folder, which is also the end of its id. */
  String name() {
    return retry == 0 ? Integer.toString(point) : point + "." + retry;
  }
}
