package dev.berth;

import org.jspecify.annotations.Nullable;

/**
 * Something went wrong on the cluster or on the way to it. The message names the cause and the
 * mend. When a waiting thread is interrupted, the cause is the {@link InterruptedException} and the
 * thread's flag is set again.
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
}
