package dev.berth;

/** A job, a sweep, an allocation or a file that a call names is not on the cluster. */
public class NotFoundException extends ClusterException {
  private static final long serialVersionUID = 1;

  /** Makes an error with a message for the user. */
  public NotFoundException(String message) {
    super(message);
  }
}
