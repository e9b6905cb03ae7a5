package dev.berth;

import java.util.List;

/** What is free on the cluster at one moment, node by node. It prints as a table. Immutable. */
public interface Availability extends Iterable<NodeInfo> {
  /** Returns each node once. */
  List<NodeInfo> nodes();

  /** Returns the free GPUs of all models on all nodes. */
  int freeGpus();

  /** Returns the free GPUs of one model, whose case does not matter. */
  int freeGpus(String model);

  /** Returns all GPUs, including those of nodes that take no jobs. */
  int totalGpus();
}
