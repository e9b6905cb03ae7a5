package dev.berth.internal.metrics;

import dev.berth.spi.TextTable;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.stream.Stream;

/** Lays out metrics for a terminal and for a spreadsheet. A single job has no parameters. */
record MetricsTable(List<String> parameters, List<String> names, List<MetricsRow> rows) {
  private static final int COLUMNS = 6;
  private static final int BARS_IN_A_SWEEP = 8;
  private static final int BARS_OF_A_JOB = 40;
  private static final String PRINT_ALL = "toCsv()";

  String text(Optional<String> sortedBy) {
    if (rows.isEmpty()) {
      return "Metrics of no job";
    }
    String none = names.isEmpty() ? ": nothing has been reported to $BERTH_METRICS" : "";
    if (parameters.isEmpty()) {
      MetricsRow row = rows.get(0);
      String title = MetricsRow.title(row.job()) + ", " + row.state();
      return title + (names.isEmpty() ? none : jobTable(row)) + replacedNote();
    }
    String title = "Metrics of " + rows.size() + (rows.size() == 1 ? " point" : " points");
    return title + none + sweepTable(sortedBy) + replacedNote();
  }

  private static String jobTable(MetricsRow row) {
    TextTable table = TextTable.of("METRIC", "LAST", "STEP", "TREND");
    row.reported()
        .series()
        .forEach(
            (name, series) ->
                table.row(
                    name,
                    Cells.brief(series.last()),
                    step(series.lastStep()),
                    series.sparkline(BARS_OF_A_JOB)));
    return table.head(PRINT_ALL);
  }

  private String sweepTable(Optional<String> sortedBy) {
    List<String> shown =
        Stream.concat(sortedBy.filter(names::contains).stream(), names.stream())
            .distinct()
            .limit(COLUMNS)
            .toList();
    List<String> headings = new ArrayList<>(parameters);
    headings.addAll(List.of("STATE", "STEP"));
    shown.forEach(name -> headings.addAll(List.of(name, "")));
    TextTable table = TextTable.of(headings);
    for (MetricsRow row : rows) {
      List<Object> cells = new ArrayList<>();
      parameters.forEach(name -> cells.add(row.parameters().getOrDefault(name, "")));
      cells.addAll(List.of(row.state(), step(row.reported().highestStep())));
      for (String name : shown) {
        Series series = row.reported().series().get(name);
        cells.add(series == null ? "-" : Cells.brief(series.last()));
        cells.add(series == null ? "" : series.sparkline(BARS_IN_A_SWEEP));
      }
      table.row(cells);
    }
    String more =
        "\nThis shows %s of %s metrics. names() lists them, and sortedBy(name) shows one first."
            .formatted(shown.size(), names.size());
    return table.head(PRINT_ALL) + (shown.size() < names.size() ? more : "");
  }

  private String replacedNote() {
    long count = 0;
    String first = "";
    for (MetricsRow row : rows) {
      for (Map.Entry<String, Series> named : row.reported().series().entrySet()) {
        if (count == 0 && named.getValue().replaced() > 0) {
          first = MetricsRow.title(row.job()) + ", " + Cells.brief(named.getKey());
        }
        count += named.getValue().replaced();
      }
    }
    return count == 0
        ? ""
        : """

        %s replaced because a step did not rise, first in: %s
        That is expected after a resume. Otherwise, count steps over the whole run and give each series its own name."""
            .formatted(count == 1 ? "1 value was" : count + " values were", first);
  }

  private static String step(OptionalLong step) {
    return step.isPresent() ? Long.toString(step.getAsLong()) : "-";
  }

  String csv() {
    Csv csv = new Csv();
    csv.row(csvHeadings());
    for (MetricsRow row : rows) {
      List<Object> cells = new ArrayList<>(List.of(row.job().id()));
      parameters.forEach(name -> cells.add(Csv.parameter(row.parameters().getOrDefault(name, ""))));
      cells.add(row.state());
      cells.add(row.step().orElse(""));
      names.forEach(name -> cells.add(row.reported().last(name).orElse("")));
      csv.row(cells);
    }
    return csv.toString();
  }

  /** A learning rate is often both a parameter and a metric, and readers want distinct headings. */
  private List<String> csvHeadings() {
    Set<String> taken = new HashSet<>(List.of("job", "state", "step"));
    List<String> headings = new ArrayList<>(List.of("job"));
    parameters.forEach(name -> headings.add(distinct(name, " (parameter)", taken)));
    headings.addAll(List.of("state", "step"));
    names.forEach(name -> headings.add(distinct(name, " (metric)", taken)));
    return headings;
  }

  private static String distinct(String name, String suffix, Set<String> taken) {
    return taken.add(name) ? name : distinct(name + suffix, suffix, taken);
  }
}
