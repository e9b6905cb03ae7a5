package dev.berth.internal.job;

import dev.berth.StateEvent;
import dev.berth.Subscription;
import dev.berth.internal.cluster.ClusterContext;
import java.util.function.Consumer;

/** Tells a cluster's listeners of each change of state. */
public record EventListeners(ClusterContext cluster, JobMonitor monitor) {
  public Subscription add(Consumer<StateEvent> listener) {
    throw new UnsupportedOperationException();
  }
}
