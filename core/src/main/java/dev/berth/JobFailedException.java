package dev.berth;

/** What {@link JobResult#orThrow()} throws. */
public final class JobFailedException extends JobException {
  private static final long serialVersionUID = 1;

  private final transient JobResult result;

  /** Makes an error for a job that did not succeed. */
  public JobFailedException(String message, JobResult result) {
    super(result.id(), message, null);
    this.result = result;
  }

  /** Returns how the job ended. It does not survive serialization. */
  public JobResult result() {
    return result;
  }
}
