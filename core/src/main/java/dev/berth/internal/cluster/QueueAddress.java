package dev.berth.internal.cluster;

import dev.berth.internal.rundir.BatchSpec;
import java.util.Optional;

/**
 * Where a batch was handed in. It is recorded as {@code HOST} or {@code HOST queue=NAME}, and a
 * client that knows only the first form takes it as a mere hint.
 *
 * @param host the submit host as the profile names it
 * @param queue what {@link dev.berth.spi.Scheduler#currentQueue} said there, if anything
 */
public record QueueAddress(String host, Optional<String> queue) {
  private static final String BETWEEN = " queue=";

  public static QueueAddress of(BatchSpec batch) {
    String[] parts = batch.host().split(BETWEEN, 2);
    return new QueueAddress(parts[0], parts.length == 2 ? Optional.of(parts[1]) : Optional.empty());
  }

  /** Returns a name that is the same for batches in one queue. */
  public static String queueName(BatchSpec batch) {
    return of(batch).remoteQueue().orElse(batch.machine());
  }

  /** Returns the queue if it is not the host's own, so that every host reaches it. */
  Optional<String> remoteQueue() {
    return queue.filter(name -> !name.isEmpty());
  }

  public String text() {
    return host + queue.map(name -> BETWEEN + name).orElse("");
  }
}
