package dev.berth;

import java.util.List;

/** What {@code Cluster.doctor()} found. It prints as a table, then what to fix. Immutable. */
public interface Diagnosis extends Iterable<Check> {
  /** Returns the checks, in the order they ran. */
  List<Check> checks();

  /** Tells whether no check failed. There may still be warnings. */
  boolean isHealthy();
}
