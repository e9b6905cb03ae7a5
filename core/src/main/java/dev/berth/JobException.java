package dev.berth;

import org.jspecify.annotations.Nullable;

/** Something is wrong with one job, allocation or sweep, which its {@link #id()} finds again. */
public class JobException extends ClusterException {
  private static final long serialVersionUID = 1;

  /** The id of what the error is about. */
  private final String id;

  /** Makes an error about the job with this id. */
  public JobException(String id, String message, @Nullable Throwable cause) {
    super(message, cause);
    this.id = id;
  }

  /**
   * Returns the id, for {@link Cluster#job(String)}, {@link Cluster#allocation(String)} or {@link
   * Cluster#sweep(String)}.
   */
  public String id() {
    return id;
  }
}
