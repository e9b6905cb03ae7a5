package dev.berth;

/**
 * What a call names is not there: a job, a sweep, an allocation or a file on the cluster, a run in
 * a {@link History}, or a metric in {@link Metrics}.
 */
public final class NotFoundException extends ClusterException {
  private static final long serialVersionUID = 1;

  /** Makes an error with a message for the user. */
  public NotFoundException(String message) {
    super(message);
  }
}
