package dev.berth.internal.view;

import dev.berth.Availability;
import dev.berth.ClusterException;
import dev.berth.NodeInfo;
import dev.berth.Resources;
import dev.berth.spi.TextTable;
import dev.berth.spi.Units;
import java.util.Comparator;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The nodes that a scheduler reported. */
public record NodeTable(List<NodeInfo> nodes) implements Availability {
  public static Availability of(List<? extends NodeInfo> nodes) {
    return new NodeTable(List.copyOf(nodes));
  }

  @Override
  public int freeGpus() {
    return nodes.stream().mapToInt(NodeInfo::freeGpus).sum();
  }

  @Override
  public int freeGpus(String model) {
    return nodes.stream().mapToInt(node -> sum(node.freeGpusByModel(), Optional.of(model))).sum();
  }

  @Override
  public int totalGpus() {
    return nodes.stream().mapToInt(NodeInfo::totalGpus).sum();
  }

  @Override
  public NodeInfo bestNodeFor(Resources wanted) {
    Predicate<NodeInfo> hasRoom =
        node -> holds(wanted, node.freeGpusByModel(), node.freeCpus(), node.freeMemoryBytes());
    return nodes.stream()
        .filter(NodeInfo::takesJobs)
        .filter(node -> wanted.node().map(node.name()::equals).orElse(true))
        .filter(node -> wanted.partition().map(names -> isIn(node, names)).orElse(true))
        .filter(
            node ->
                holds(wanted, node.totalGpusByModel(), node.totalCpus(), node.totalMemoryBytes()))
        .max(
            Comparator.comparing(hasRoom::test)
                .thenComparingInt(node -> sum(node.freeGpusByModel(), wanted.gpuModel()))
                .thenComparingLong(NodeInfo::freeMemoryBytes))
        .orElseThrow(
            () ->
                new ClusterException(
                    "No node that takes jobs could hold " + wanted + ". Ask for less:" + this));
  }

  private static boolean isIn(NodeInfo node, String partitions) {
    return node.partitions().isEmpty()
        || Stream.of(partitions.split(",", -1)).anyMatch(node.partitions()::contains);
  }

  private static boolean holds(Resources wanted, Map<String, Integer> gpus, int cpus, long memory) {
    return sum(gpus, wanted.gpuModel()) >= wanted.gpus()
        && cpus >= wanted.cpus().orElse(1)
        && memory >= wanted.memoryBytes().orElse(0);
  }

  @Override
  public Iterator<NodeInfo> iterator() {
    return nodes.iterator();
  }

  @Override
  public String toString() {
    TextTable table = TextTable.of("NODE", "STATE", "GPU", "FREE", "CPUS", "MEMORY");
    for (NodeInfo node : nodes) {
      boolean none = node.totalGpusByModel().isEmpty();
      String freeMemory = Units.formatBytes(node.freeMemoryBytes());
      table.row(
          node.name(),
          node.state(),
          none ? "-" : String.join(",", node.totalGpusByModel().keySet()),
          none ? "-" : freeOfTotal(node),
          node.freeCpus() + "/" + node.totalCpus(),
          freeMemory + "/" + Units.formatBytes(node.totalMemoryBytes()));
    }
    return table.head(ShortList.PRINT_ALL);
  }

  private static String freeOfTotal(NodeInfo node) {
    return node.totalGpusByModel().entrySet().stream()
        .map(
            total ->
                node.freeGpusByModel().getOrDefault(total.getKey(), 0) + "/" + total.getValue())
        .collect(Collectors.joining(","));
  }

  private static int sum(Map<String, Integer> byModel, Optional<String> only) {
    return byModel.entrySet().stream()
        .filter(model -> only.map(model.getKey()::equalsIgnoreCase).orElse(true))
        .mapToInt(Map.Entry::getValue)
        .sum();
  }
}
