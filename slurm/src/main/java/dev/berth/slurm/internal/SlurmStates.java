package dev.berth.slurm.internal;

import dev.berth.JobState;
import dev.berth.spi.JobStatus;
import java.util.OptionalInt;

/** Turns Slurm's states and exit codes into Berth's. */
final class SlurmStates {
  /** The "signal" that Slurm records when it cannot open a job's output file. */
  private static final int NO_OUTPUT_FILE = 53;

  private SlurmStates() {}

  static JobState of(String state, String reason) {
    return switch (state) {
      case "PENDING" -> PendingReasons.isHold(reason) ? JobState.HELD : JobState.PENDING;
      case "REQUEUED", "REQUEUE_FED", "EXPEDITING", "CONFIGURING", "POWER_UP_NODE" ->
          JobState.PENDING;
      case "REQUEUE_HOLD", "RESV_DEL_HOLD", "SPECIAL_EXIT" -> JobState.HELD;
      case "SUSPENDED", "STOPPED" -> JobState.SUSPENDED;
      case "COMPLETED" -> JobState.SUCCEEDED;
      case "FAILED" -> JobState.FAILED;
      case "CANCELLED" -> JobState.CANCELLED;
      case "TIMEOUT", "DEADLINE" -> JobState.TIMED_OUT;
      case "OUT_OF_MEMORY" -> JobState.OUT_OF_MEMORY;
      case "PREEMPTED" -> JobState.PREEMPTED;
      case "NODE_FAIL", "BOOT_FAIL" -> JobState.NODE_FAILED;
      default -> JobState.RUNNING;
    };
  }

  /**
   * Describes a job or an attempt that has ended.
   *
   * @param exit {@code CODE:SIGNAL}, or the wait status that older versions of squeue print
   * @param detail what else Slurm says, in plain words; it may be empty
   */
  static JobStatus ended(
      String name, JobId id, String state, String exit, String node, String detail) {
    String[] parts = exit.split(":", 2);
    int first = SlurmValues.number(parts[0], 0);
    int code = parts.length == 2 ? first : (first >> 8) & 0xff;
    int signal = parts.length == 2 ? SlurmValues.number(parts[1], 0) : first & 0x7f;
    JobState mapped = of(state, "");
    boolean byItself = mapped == JobState.SUCCEEDED || mapped == JobState.FAILED;
    boolean exited = byItself && signal == 0 && !node.isEmpty();
    String reason =
        switch (state) {
          case "FAILED" -> node.isEmpty() ? neverStarted(detail) : failure(code, signal, node);
          case "TIMEOUT" -> "Slurm stopped it at its time limit";
          case "DEADLINE" -> "it could not end before its deadline";
          case "OUT_OF_MEMORY" ->
              "Slurm stopped a process for using more memory than the job asked for";
          case "PREEMPTED" -> "Slurm gave its resources to a job of higher priority";
          case "NODE_FAIL" -> "a node that it ran on failed";
          case "BOOT_FAIL" -> "its node did not boot";
          default -> detail;
        };
    return new JobStatus(
        name,
        id.index(),
        id.toString(),
        mapped,
        reason,
        node,
        exited ? OptionalInt.of(code) : OptionalInt.empty(),
        false);
  }

  private static String neverStarted(String detail) {
    return detail.isEmpty() ? "Slurm could not start it" : detail;
  }

  private static String failure(int code, int signal, String node) {
    if (signal == NO_OUTPUT_FILE) {
      return "Slurm could not open the job's log on "
          + node
          + " (FAILED 0:53): the log or work"
          + " folder is missing there, not writable, or not shared with the compute nodes";
    }
    return signal == 0 ? "exit code " + code : "killed by signal " + signal;
  }
}
