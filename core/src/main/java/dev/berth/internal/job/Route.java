package dev.berth.internal.job;

import dev.berth.internal.store.BatchSpec;
import dev.berth.internal.transport.Host;
import java.util.Optional;

/** A host, and the queue to name there. Jobs with equal routes share a call to the scheduler. */
record Route(Host host, Optional<String> queue) {
  static Route of(Host host, BatchSpec batch) {
    return new Route(host, QueueAddress.of(batch).queue());
  }

  /** Returns a name for people. */
  String name() {
    return queue.filter(name -> !name.isEmpty()).orElse(host.name());
  }
}
