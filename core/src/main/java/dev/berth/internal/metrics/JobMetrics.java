package dev.berth.internal.metrics;

import dev.berth.Job;
import dev.berth.JobState;
import dev.berth.Metrics;
import dev.berth.NotFoundException;
import dev.berth.internal.text.Words;
import dev.berth.internal.view.ShortList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.stream.Stream;

/** The metrics of some jobs, as they were read. */
final class JobMetrics implements Metrics {
  private static final int NAMES_LISTED = 20;
  private static final int BAD_LINES_SHOWN = 3;

  private final List<String> parameters;
  private final List<MetricsRow> rows;
  private final Optional<String> sortedBy;
  private final List<String> names;

  /** All jobs of a point share its checkpoint folder, as they share its metrics. */
  private final Map<String, MetricsRow> byCheckpoint = new HashMap<>();

  JobMetrics(List<String> parameters, List<MetricsRow> rows, Optional<String> sortedBy) {
    this.parameters = parameters;
    this.rows = rows;
    this.sortedBy = sortedBy;
    this.names =
        rows.stream().flatMap(row -> row.reported().series().keySet().stream()).distinct().toList();
    rows.forEach(row -> byCheckpoint.put(row.job().checkpointDirectory(), row));
  }

  @Override
  public List<Job> jobs() {
    return ShortList.of("JOB", rows.stream().map(MetricsRow::job).toList());
  }

  @Override
  public List<String> names() {
    return names;
  }

  @Override
  public OptionalDouble last(Job job, String name) {
    return rowOf(job).lastNumber(name);
  }

  @Override
  public NavigableMap<Long, Double> series(Job job, String name) {
    Series series = rowOf(job).reported().series().get(name);
    return series == null ? new TreeMap<>() : series.toMap();
  }

  @Override
  public NavigableMap<Long, Double> series(String name) {
    if (rows.size() != 1) {
      throw new IllegalStateException(
          "These are the metrics of " + rows.size() + " jobs. Name one with series(job, name).");
    }
    return series(rows.get(0).job(), name);
  }

  private MetricsRow rowOf(Job job) {
    MetricsRow row = byCheckpoint.get(job.checkpointDirectory());
    if (row == null) {
      throw new IllegalArgumentException(
          MetricsRow.title(job) + " is not among these metrics. Read its own with job.metrics().");
    }
    return row;
  }

  @Override
  public Job lowest(String name) {
    return best(name, 1);
  }

  @Override
  public Job highest(String name) {
    return best(name, -1);
  }

  private Job best(String name, int sign) {
    if (!names.contains(name)) {
      throw unknown(name, names);
    }
    MetricsRow first = sorted(name, sign).rows.get(0);
    Object value = first.reported().last(name).orElseThrow();
    if (value instanceof Double number && !number.isNaN()) {
      return first.job();
    }
    throw new NotFoundException(
        value instanceof Double
            ? "The last values of \"%s\" are NaN, so no job is the best.".formatted(name)
            : "The last values of \"%s\" are text, such as %s, so no job is the best. Report a number, with no quotes."
                .formatted(name, Cells.brief(value)));
  }

  @Override
  public Metrics succeeded() {
    List<MetricsRow> kept = rows.stream().filter(row -> row.state() == JobState.SUCCEEDED).toList();
    return new JobMetrics(parameters, kept, sortedBy);
  }

  @Override
  public Metrics sortedBy(String name) {
    return sorted(name, 1);
  }

  @Override
  public Metrics sortedByDescending(String name) {
    return sorted(name, -1);
  }

  private JobMetrics sorted(String name, int sign) {
    Comparator<MetricsRow> order =
        Comparator.comparing(
            column(name),
            Comparator.comparingInt(JobMetrics::rank)
                .thenComparing((a, b) -> sign * compareAlike(a.orElse(""), b.orElse(""))));
    return new JobMetrics(parameters, rows.stream().sorted(order).toList(), Optional.of(name));
  }

  private Function<MetricsRow, Optional<Object>> column(String name) {
    if (parameters.contains(name) && !names.contains(name)) {
      return row -> row.parameter(name);
    }
    if (name.equals("step")) {
      return MetricsRow::step;
    }
    if (names.contains(name) || names.isEmpty()) {
      return row -> row.reported().last(name);
    }
    throw unknown(name, Stream.concat(parameters.stream(), names.stream()).distinct().toList());
  }

  /** Numbers come first in either direction, then text, NaN and no value. */
  private static int rank(Optional<Object> value) {
    return value.map(it -> it instanceof Double number ? (number.isNaN() ? 2 : 0) : 1).orElse(3);
  }

  private static int compareAlike(Object a, Object b) {
    // Adding 0 makes -0.0 equal to 0.0.
    return a instanceof Double first && b instanceof Double second
        ? Double.compare(first + 0.0, second + 0.0)
        : a.toString().compareTo(b.toString());
  }

  private NotFoundException unknown(String name, Collection<String> known) {
    if (rows.isEmpty()) {
      return new NotFoundException(
          "No job had succeeded when these metrics were read. Wait and read them again, or see why one failed with job.await().orThrow().");
    }
    String start = "No job has reported \"" + name + "\". ";
    if (known.isEmpty()) {
      return new NotFoundException(
          start
              + "There are no metrics yet. A job reports by appending JSON lines to the file $BERTH_METRICS."
              + badLineNote());
    }
    String nearest = Words.nearest(name, known).orElseThrow();
    return new NotFoundException(
        start
            + (known.size() > NAMES_LISTED
                ? "Of " + known.size() + " names, the nearest is \"" + nearest + "\"."
                : "The names so far: " + String.join(", ", known) + ".")
            + badLineNote());
  }

  @Override
  public long badLineCount() {
    return rows.stream().mapToLong(row -> row.reported().badLineCount()).sum();
  }

  @Override
  public List<String> badLines() {
    return ShortList.of("LINE", rows.stream().flatMap(row -> row.badLines().stream()).toList());
  }

  @Override
  public String toCsv() {
    return new MetricsTable(parameters, names, rows).csv();
  }

  @Override
  public String toString() {
    return new MetricsTable(parameters, names, rows).text(sortedBy) + badLineNote();
  }

  private String badLineNote() {
    long count = badLineCount();
    if (count == 0) {
      return "";
    }
    Stream<String> first = rows.stream().flatMap(row -> row.badLines().stream());
    return "\n%s could not be read%s:\n  %s"
        .formatted(
            count == 1 ? "1 line" : count + " lines",
            count > BAD_LINES_SHOWN ? ", of which badLines() names more" : "",
            String.join("\n  ", first.limit(BAD_LINES_SHOWN).toList()));
  }
}
