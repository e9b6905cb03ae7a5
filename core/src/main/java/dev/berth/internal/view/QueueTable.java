package dev.berth.internal.view;

import dev.berth.QueueEntry;
import dev.berth.QueueSnapshot;
import dev.berth.spi.TextTable;
import dev.berth.spi.Units;
import java.util.Iterator;
import java.util.List;

/** The jobs that a scheduler reported. */
public record QueueTable(List<QueueEntry> entries) implements QueueSnapshot {
  public static QueueSnapshot of(List<? extends QueueEntry> entries) {
    return new QueueTable(List.copyOf(entries));
  }

  @Override
  public QueueSnapshot onNode(String node) {
    return of(entries.stream().filter(entry -> entry.nodes().contains(node)).toList());
  }

  @Override
  public Iterator<QueueEntry> iterator() {
    return entries.iterator();
  }

  @Override
  public String toString() {
    if (entries.isEmpty()) {
      return "No jobs in the queue.";
    }
    TextTable table =
        TextTable.of("ID", "NAME", "USER", "STATE", "GPUS", "TIME", "NODES", "REASON");
    for (QueueEntry entry : entries) {
      table.row(
          entry.schedulerId(),
          entry.name(),
          entry.user(),
          entry.state(),
          entry.gpus(),
          Units.format(entry.elapsed())
              + entry.timeLimit().map(limit -> "/" + Units.format(limit)).orElse(""),
          nodes(entry.nodes()),
          entry.reason());
    }
    return table.head(ShortList.PRINT_ALL);
  }

  private static String nodes(List<String> nodes) {
    if (nodes.size() > 3) {
      return nodes.get(0) + " and " + (nodes.size() - 1) + " more";
    }
    return nodes.isEmpty() ? "-" : String.join(",", nodes);
  }
}
