package dev.berth.internal.command;

import dev.berth.ClusterException;
import dev.berth.ConnectionException;
import dev.berth.Execution;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** A call failed while its command may still run. {@link #execution} returns the command. */
final class UnfinishedCommandException extends ClusterException {
  private static final long serialVersionUID = 1;

  private final transient @Nullable Execution execution;

  private UnfinishedCommandException(Execution execution, ClusterException cause) {
    super(
        cause.getMessage()
            + " The command was not killed: this error's execution() can await or kill it.",
        cause);
    this.execution = execution;
  }

  /** Adds the command to an error. A {@link ConnectionException} keeps its type and kind. */
  static ClusterException of(Execution execution, ClusterException cause) {
    ClusterException error = new UnfinishedCommandException(execution, cause);
    return cause instanceof ConnectionException lost
        ? ConnectionException.of(lost.kind(), String.valueOf(error.getMessage()), error)
        : error;
  }

  @Override
  public Optional<Execution> execution() {
    return Optional.ofNullable(execution);
  }
}
