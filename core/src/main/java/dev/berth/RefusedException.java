package dev.berth;

/**
 * The site's rules, the scheduler or Berth refused a request, and nothing was queued. Sending the
 * same request again gives the same answer, unless the message says that the queue is full.
 */
public final class RefusedException extends ClusterException {
  private static final long serialVersionUID = 1;

  /** Makes an error with a message for the user. */
  public RefusedException(String message) {
    super(message);
  }
}
