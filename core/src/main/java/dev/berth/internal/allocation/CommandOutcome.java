package dev.berth.internal.allocation;

import dev.berth.CommandFailedException;
import dev.berth.Result;
import dev.berth.internal.store.Captured;

/** A command's ending, with the ends of its output. */
record CommandOutcome(String title, String machine, int exitCode, boolean timedOut, Captured output)
    implements Result {
  @Override
  public String stdout() {
    return Captured.text(output.stdout());
  }

  @Override
  public String stderr() {
    return Captured.text(output.stderr());
  }

  @Override
  public boolean truncated() {
    return output.truncated();
  }

  @Override
  public Result orThrow() {
    if (!succeeded()) {
      throw new CommandFailedException(
          title
              + (timedOut ? " passed its timeout" : " failed with exit code " + exitCode)
              + " on "
              + machine
              + "."
              + output.lastWords(),
          this);
    }
    return this;
  }

  @Override
  public String toString() {
    return "exit " + exitCode + (timedOut ? " (timed out)" : "") + output.summary();
  }
}
