package dev.berth.internal.command;

import dev.berth.CommandFailedException;
import dev.berth.Result;
import dev.berth.internal.output.LogSource;
import dev.berth.internal.output.OutputTail;

/** The result of a command that has ended, with the last part of its output. */
record CommandOutcome(
    String title, String machine, int exitCode, boolean timedOut, String remark, OutputTail output)
    implements Result {
  /** Takes the final status, whose output starts at offset 0, and fetches the rest. */
  static CommandOutcome of(String title, boolean inAllocation, CommandStatus exit, LogSource logs) {
    return new CommandOutcome(
        title,
        exit.machine(),
        exit.exitCode(),
        exit.cause().equals("timeout"),
        remark(exit, inAllocation),
        OutputTail.from(logs, exit.output(), exit.remarks().contains("lost")));
  }

  private static String remark(CommandStatus exit, boolean inAllocation) {
    if (exit.remarks().contains("memory")) {
      return "the kernel killed a process that was out of memory meanwhile. %s with memory(...)"
          .formatted(inAllocation ? "Allocate more" : "Run it in an allocation");
    }
    return exit.remarks().contains("open") && exit.cause().equals("none")
        ? "it left a process running, whose later output is not in this result"
        : "";
  }

  @Override
  public String stdout() {
    return output.text(output.stdout());
  }

  @Override
  public String stderr() {
    return output.text(output.stderr());
  }

  @Override
  public boolean truncated() {
    return output.truncated();
  }

  @Override
  public Result orThrow() {
    if (!succeeded()) {
      String how = timedOut ? "passed its timeout" : "failed with exit code " + exitCode;
      String why = remark.isEmpty() ? "" : ": " + remark;
      throw new CommandFailedException(
          "%s %s on %s%s.%s".formatted(title, how, machine, why, output.lastWords()), this);
    }
    return this;
  }

  @Override
  public String toString() {
    return "exit "
        + exitCode
        + (timedOut ? " (timed out)" : "")
        + (remark.isEmpty() ? "" : " (" + remark + ")")
        + output.summary();
  }
}
