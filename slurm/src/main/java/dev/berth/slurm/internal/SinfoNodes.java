package dev.berth.slurm.internal;

import dev.berth.spi.NodeRow;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Reads sinfo's list of nodes, which has a line for each node in each partition. */
final class SinfoNodes {
  static final int COLUMNS = 9;

  // Other marks after the state mean not responding, under maintenance or about to reboot.
  private static final String TAKES_JOBS =
      "(idle|mixed|allocated|completing|planned|power\\w*)[-+~#%!]*";

  private SinfoNodes() {}

  static List<NodeRow> parse(ToolOutput listing) {
    Map<String, List<ToolOutput.Row>> byName = new LinkedHashMap<>();
    for (ToolOutput.Row row : listing.rows("nodes", COLUMNS)) {
      if (row.get(3).matches("\\d+/\\d+/\\d+/\\d+")) {
        byName.computeIfAbsent(row.get(0), name -> new ArrayList<>()).add(row);
      }
    }
    return byName.values().stream().map(SinfoNodes::node).toList();
  }

  private static NodeRow node(List<ToolOutput.Row> rows) {
    ToolOutput.Row row = rows.get(0);
    String[] cpus = row.get(3).split("/", -1);
    long memory = SlurmValues.number(row.get(4), 0) * SlurmValues.MEBIBYTE;
    Map<String, Integer> total = Gres.byModel(row.get(6));
    return new NodeRow(
        row.get(0),
        row.get(2),
        row.get(2).matches(TAKES_JOBS),
        rows.stream().map(each -> each.get(1).replace("*", "")).distinct().toList(),
        free(total, Gres.byModel(row.get(7))),
        total,
        SlurmValues.number(cpus[1], 0),
        SlurmValues.number(cpus[3], 0),
        memory - SlurmValues.number(row.get(5), 0) * SlurmValues.MEBIBYTE,
        memory);
  }

  private static Map<String, Integer> free(Map<String, Integer> total, Map<String, Integer> used) {
    // GresUsed may give no GPU type, or a type that Gres does not list.
    int unplaced = 0;
    int placed = 0;
    for (Map.Entry<String, Integer> use : used.entrySet()) {
      if (total.containsKey(use.getKey())) {
        placed += use.getValue();
      } else {
        unplaced += use.getValue();
      }
    }
    unplaced = Math.max(0, unplaced - placed);
    Map<String, Integer> free = new LinkedHashMap<>();
    for (Map.Entry<String, Integer> model : total.entrySet()) {
      int left = Math.max(0, model.getValue() - used.getOrDefault(model.getKey(), 0));
      int taken = Math.min(left, unplaced);
      unplaced -= taken;
      free.put(model.getKey(), left - taken);
    }
    return free;
  }
}
