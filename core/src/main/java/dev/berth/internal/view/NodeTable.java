package dev.berth.internal.view;

import dev.berth.Availability;
import dev.berth.NodeInfo;
import dev.berth.spi.TextTable;
import dev.berth.spi.Units;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/** The nodes that a scheduler reported. */
public record NodeTable(List<NodeInfo> nodes) implements Availability {
  public static Availability of(List<? extends NodeInfo> nodes) {
    return new NodeTable(List.copyOf(nodes));
  }

  @Override
  public int freeGpus() {
    return nodes.stream().mapToInt(node -> sum(node.freeGpus())).sum();
  }

  @Override
  public int freeGpus(String model) {
    return nodes.stream()
        .flatMap(node -> node.freeGpus().entrySet().stream())
        .filter(free -> free.getKey().equalsIgnoreCase(model))
        .mapToInt(Map.Entry::getValue)
        .sum();
  }

  @Override
  public int totalGpus() {
    return nodes.stream().mapToInt(node -> sum(node.totalGpus())).sum();
  }

  @Override
  public Iterator<NodeInfo> iterator() {
    return nodes.iterator();
  }

  @Override
  public String toString() {
    TextTable table = TextTable.of("NODE", "STATE", "GPU", "FREE", "CPUS", "MEMORY");
    for (NodeInfo node : nodes) {
      boolean none = node.totalGpus().isEmpty();
      table.row(
          node.name(),
          node.state(),
          none ? "-" : String.join(",", node.totalGpus().keySet()),
          none ? "-" : freeOfTotal(node),
          node.freeCpus() + "/" + node.totalCpus(),
          Units.formatBytes(node.freeMemoryBytes())
              + "/"
              + Units.formatBytes(node.totalMemoryBytes()));
    }
    return table.toString();
  }

  private static String freeOfTotal(NodeInfo node) {
    return node.totalGpus().entrySet().stream()
        .map(total -> node.freeGpus().getOrDefault(total.getKey(), 0) + "/" + total.getValue())
        .collect(Collectors.joining(","));
  }

  private static int sum(Map<String, Integer> byModel) {
    return byModel.values().stream().mapToInt(Integer::intValue).sum();
  }
}
