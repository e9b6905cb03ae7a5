package dev.berth;

import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Something went wrong on the cluster or on the way to it. The message names the cause and what to
 * do about it. When a waiting thread is interrupted, the cause is the {@link InterruptedException}
 * and the thread's flag is set again.
 */
public class ClusterException extends RuntimeException {
  private static final long serialVersionUID = 1;

  /** Makes an error with a message for the user. */
  public ClusterException(String message) {
    super(message);
  }

  /** Makes an error with a message for the user and the fault behind it. */
  public ClusterException(String message, @Nullable Throwable cause) {
    super(message, cause);
  }

  /**
   * Returns the command that may still be running although {@link Runner#run(Command)} or {@link
   * Runner#start(Command)} threw this, as after a long outage. It is empty for any other error. A
   * command that had not reached the machine starts when the execution is next asked about, unless
   * it is killed first. It never runs twice.
   */
  public Optional<Execution> execution() {
    return getCause() instanceof ClusterException cause ? cause.execution() : Optional.empty();
  }
}
