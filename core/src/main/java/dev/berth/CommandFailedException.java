package dev.berth;

/** What {@link Result#orThrow()} throws. */
public final class CommandFailedException extends ClusterException {
  private static final long serialVersionUID = 1;

  private final transient Result result;

  /** Makes an error for a command that did not succeed. */
  public CommandFailedException(String message, Result result) {
    super(message);
    this.result = result;
  }

  /** Returns how the command ended. It does not survive serialization. */
  public Result result() {
    return result;
  }
}
