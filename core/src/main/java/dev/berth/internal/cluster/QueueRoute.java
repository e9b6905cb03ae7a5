package dev.berth.internal.cluster;

import dev.berth.internal.transport.Host;
import java.util.Optional;

/** A host, and the queue to name there. Jobs with equal routes share a call to the scheduler. */
public record QueueRoute(Host host, Optional<String> queue) {
  /** Returns a name for people. */
  public String name() {
    return queue.filter(name -> !name.isEmpty()).orElse(host.name());
  }
}
