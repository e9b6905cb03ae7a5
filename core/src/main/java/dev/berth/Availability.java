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

  /**
   * Returns the node to pin a request to, as for code on that node's own disk: one with room for it
   * now if there is any, and then the one with the most free GPUs and memory. It heeds the
   * request's GPUs, CPUs, memory, node and partition, but not its constraint, nor the profile's
   * defaults.
   *
   * @throws ClusterException if no node that takes jobs is large enough, even when empty
   */
  NodeInfo bestNodeFor(Resources wanted);
}
