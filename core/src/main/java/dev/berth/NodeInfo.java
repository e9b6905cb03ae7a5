package dev.berth;

import java.util.List;
import java.util.Map;

/** One compute node at one moment. Nothing counts as free on a node that takes no jobs. */
public interface NodeInfo {
  /** Returns the name that {@link Resources#onNode} takes. */
  String name();

  /** Returns the state in the scheduler's own words, such as {@code mixed} or {@code drained}. */
  String state();

  /** Tells whether new jobs may start here: false if the node is down or drained. */
  boolean takesJobs();

  /** Returns the partitions that the node is in. Only Slurm has them. */
  List<String> partitions();

  /** Returns the free GPUs of all models. */
  default int freeGpus() {
    return freeGpusByModel().values().stream().mapToInt(Integer::intValue).sum();
  }

  /** Returns all GPUs. */
  default int totalGpus() {
    return totalGpusByModel().values().stream().mapToInt(Integer::intValue).sum();
  }

  /** Returns the free GPUs by model. GPUs whose model is not named are under {@code gpu}. */
  Map<String, Integer> freeGpusByModel();

  /** Returns all GPUs by model, under the same keys as {@link #freeGpusByModel}. */
  Map<String, Integer> totalGpusByModel();

  /** Returns the CPUs that no job holds. */
  int freeCpus();

  /** Returns all CPUs. */
  int totalCpus();

  /** Returns the memory that no job holds. */
  long freeMemoryBytes();

  /** Returns all memory. */
  long totalMemoryBytes();
}
