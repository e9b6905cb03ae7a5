package dev.berth.spi;

import dev.berth.NodeInfo;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * A node as a scheduler reports it. Free amounts are brought within zero and the total, and to zero
 * on a node that takes no jobs.
 */
public record NodeRow(
    String name,
    String state,
    boolean takesJobs,
    List<String> partitions,
    Map<String, Integer> freeGpusByModel,
    Map<String, Integer> totalGpusByModel,
    int freeCpus,
    int totalCpus,
    long freeMemoryBytes,
    long totalMemoryBytes)
    implements NodeInfo {

  /** Copies the collections and corrects the free amounts. */
  public NodeRow {
    partitions = List.copyOf(partitions);
    totalGpusByModel = Collections.unmodifiableMap(new LinkedHashMap<>(totalGpusByModel));
    Map<String, Integer> free = new LinkedHashMap<>();
    for (Map.Entry<String, Integer> model : totalGpusByModel.entrySet()) {
      int reported = freeGpusByModel.getOrDefault(model.getKey(), 0);
      free.put(model.getKey(), (int) usable(takesJobs, reported, model.getValue()));
    }
    freeGpusByModel = Collections.unmodifiableMap(free);
    freeCpus = (int) usable(takesJobs, freeCpus, totalCpus);
    freeMemoryBytes = usable(takesJobs, freeMemoryBytes, totalMemoryBytes);
  }

  private static long usable(boolean takesJobs, long free, long total) {
    return takesJobs ? Math.max(0, Math.min(free, total)) : 0;
  }

  @Override
  public String toString() {
    StringBuilder text = new StringBuilder(name + " (" + state + "): ");
    totalGpusByModel.forEach(
        (model, total) ->
            text.append(freeGpusByModel.getOrDefault(model, 0) + "/" + total + " " + model + ", "));
    return text
        + "%s/%s CPUs and %s/%s free"
            .formatted(
                freeCpus,
                totalCpus,
                Units.formatBytes(freeMemoryBytes),
                Units.formatBytes(totalMemoryBytes));
  }
}
