package dev.berth.internal.view;

import dev.berth.History;
import dev.berth.NotFoundException;
import dev.berth.RunInfo;
import dev.berth.internal.text.Words;
import dev.berth.spi.TextTable;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;

/** The runs as they were read, newest first. */
public record HistoryTable(List<RunRow> rows) implements History {
  private static final int NAMES_SUGGESTED = 3;

  @Override
  public List<RunInfo> runs() {
    return ShortList.of("RUN", List.copyOf(rows));
  }

  @Override
  public Iterator<RunInfo> iterator() {
    return runs().iterator();
  }

  @Override
  public RunInfo latest(String name) {
    Objects.requireNonNull(name, "name");
    return rows.stream()
        .filter(run -> run.name().equals(name))
        .findFirst()
        .orElseThrow(
            () -> new NotFoundException("No run is named \"" + name + "\". " + suggest(name)));
  }

  private String suggest(String wrong) {
    if (rows.isEmpty()) {
      return "The work directory has no runs: they were pruned, or belong to a profile with another workDir.";
    }
    Set<String> names =
        rows.stream().map(RunRow::name).collect(Collectors.toCollection(LinkedHashSet::new));
    List<String> near = new ArrayList<>();
    while (near.size() < NAMES_SUGGESTED && !names.isEmpty()) {
      // The start of a long name is far from it by spelling.
      String next =
          names.stream()
              .filter(name -> name.contains(wrong))
              .findFirst()
              .or(() -> Words.nearest(wrong, names))
              .orElseThrow();
      names.remove(next);
      near.add("\"" + next + "\"");
    }
    return "The nearest names: " + String.join(", ", near) + ".";
  }

  @Override
  public String toString() {
    if (rows.isEmpty()) {
      return "No runs.";
    }
    TextTable table = TextTable.of(RunRow.HEADINGS);
    rows.forEach(run -> table.row(run.cells()));
    long unconfirmed = rows.stream().filter(run -> !run.isConfirmed()).count();
    String note =
        "\n? marks the last known state of a run that the scheduler did not list as waiting or running (%s in all). Open it by its id and await() it to learn more."
            .formatted(unconfirmed);
    return table.head(ShortList.PRINT_ALL) + (unconfirmed == 0 ? "" : note);
  }
}
