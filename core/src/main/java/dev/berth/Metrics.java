package dev.berth;

import java.util.List;
import java.util.NavigableMap;
import java.util.OptionalDouble;

/**
 * What a job, or each point of a sweep, had reported at one moment. It prints as a table of last
 * values and sparklines. Immutable, and no method does I/O: read again for newer values.
 *
 * <p>A job reports by appending one JSON object a line to the file {@code $BERTH_METRICS}, such as
 * {@code {"step": 200, "val_loss": 0.31}}. The key {@code step} is optional, and is no metric.
 */
public interface Metrics {
  /** Returns the jobs in the order of the table's rows. A point is there as its latest job. */
  List<Job> jobs();

  /** Returns the names that any of the jobs has reported, in the order they first appear. */
  List<String> names();

  /**
   * Returns the value that a job reported last, which may be NaN. It is empty if there is none, or
   * if it is text.
   *
   * @throws IllegalArgumentException if the job is not among these
   */
  OptionalDouble last(Job job, String name);

  /**
   * Returns a job's numbers by step, in a new map. It is empty if the job has reported none.
   *
   * <p>When a name's step does not rise, as after a resume, the new value replaces those from that
   * step on, and a note under the table counts them. A value without a step comes one step after
   * the name's last, or at 0.
   *
   * @throws IllegalArgumentException if the job is not among these
   */
  NavigableMap<Long, Double> series(Job job, String name);

  /**
   * Like {@link #series(Job, String)}, for the metrics of a single job.
   *
   * @throws IllegalStateException if there is not exactly one job
   */
  NavigableMap<Long, Double> series(String name);

  /**
   * Returns the job whose last value is the lowest; of equals, the first. A job whose last value is
   * NaN, text or missing never wins. An infinity is a number, and can win.
   *
   * <p>The state does not count, so the job may have failed, been cancelled or be running still. To
   * leave those out, call {@link #succeeded} first.
   *
   * @throws NotFoundException if no job has a number as its last value of this name
   */
  Job lowest(String name);

  /** Like {@link #lowest}, for the highest last value. */
  Job highest(String name);

  /**
   * Returns the metrics of only those jobs that had succeeded before these were read, so all values
   * are final. There may be none. A job that has succeeded since then is left out.
   */
  Metrics succeeded();

  /**
   * Returns these with the rows in rising order of a metric's last value, or else of a parameter.
   * The name {@code step} sorts by the highest step. Text follows the numbers, and NaN and missing
   * values come last. Equal rows keep their order.
   *
   * @throws NotFoundException if no metric or parameter has this name, unless nothing at all has
   *     been reported yet
   */
  Metrics sortedBy(String name);

  /** Like {@link #sortedBy}, with the highest first. NaN and missing values still come last. */
  Metrics sortedByDescending(String name);

  /** Returns how many lines could not be read, in whole or in part. */
  long badLineCount();

  /**
   * Describes the first five unreadable lines of each job, each with the job, the line's number and
   * the reason. A line that a running job is still writing is not among them.
   */
  List<String> badLines();

  /**
   * Returns all rows as CSV, with the job's id, parameters, state, highest step and last values.
   * Text that a spreadsheet would run or change, such as the parameter 3.10, has a {@code '} in
   * front. If any text is not ASCII, a byte-order mark comes first, so write it as UTF-8.
   */
  String toCsv();
}
