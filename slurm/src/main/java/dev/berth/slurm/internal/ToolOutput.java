package dev.berth.slurm.internal;

import dev.berth.spi.Reply;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The output of {@code tools.sh}: named parts, whose lines hold cells separated by |. */
final class ToolOutput {
  private static final Pattern HEADING = Pattern.compile("@@ ([a-z]+) ?(\\S*)");

  /** One line, and the cluster it is about if that has to be named. */
  record Row(String cluster, List<String> cells) {
    String get(int column) {
      return cells.get(column);
    }
  }

  private record Line(String cluster, String text) {}

  private final Map<String, List<Line>> parts = new HashMap<>();

  ToolOutput(Reply reply) {
    List<Line> part = new ArrayList<>();
    String cluster = "";
    for (String line : reply.stdout().lines().toList()) {
      Matcher heading = HEADING.matcher(line);
      if (heading.matches()) {
        part = parts.computeIfAbsent(heading.group(1), name -> new ArrayList<>());
        cluster = heading.group(2);
      } else if (!line.isBlank()) {
        part.add(new Line(cluster, line));
      }
    }
  }

  List<String> lines(String part) {
    return parts.getOrDefault(part, List.of()).stream().map(line -> line.text().strip()).toList();
  }

  /** Returns the lines that have this many cells. The last cell is free text, and may hold a |. */
  List<Row> rows(String part, int columns) {
    List<Row> rows = new ArrayList<>();
    for (Line line : parts.getOrDefault(part, List.of())) {
      String[] cells = line.text().split("\\|", columns);
      if (cells.length == columns) {
        rows.add(new Row(line.cluster(), Arrays.stream(cells).map(String::strip).toList()));
      }
    }
    return rows;
  }

  /** Returns a value of {@code scontrol show config}. */
  Optional<String> config(String key) {
    return lines("config").stream()
        .map(line -> line.split("\\s*=\\s*", 2))
        .filter(pair -> pair.length == 2 && pair[0].equals(key))
        .map(pair -> pair[1])
        .findFirst();
  }

  /** Returns the accounts that the user may charge. */
  List<String> accounts() {
    return rows("accounts", 2).stream().map(row -> row.get(0)).distinct().toList();
  }

  /** Returns each partition's name and time limit. */
  List<Row> partitions() {
    return rows("partitions", 2).stream().distinct().toList();
  }
}
