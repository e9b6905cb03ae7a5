package dev.berth;

/** A wait ran out. The work that was waited for goes on. */
public final class WaitTimeoutException extends ClusterException {
  private static final long serialVersionUID = 1;

  /** Makes an error that says what was waited for. */
  public WaitTimeoutException(String message) {
    super(message);
  }
}
