package dev.berth.condor.internal;

import dev.berth.JobState;
import dev.berth.spi.JobStatus;
import java.util.List;
import java.util.stream.Stream;

/** Reads a job's state from its ad in the queue or the history. */
final class JobAds {
  static final List<String> ATTRIBUTES =
      List.of(
          "ClusterId",
          "ProcId",
          "JobStatus",
          "LastJobStatus",
          "ExitCode",
          "ExitBySignal",
          "ExitSignal",
          "HoldReasonCode",
          "BerthName",
          "BerthWaiting",
          "TerminationPending",
          "RemoteHost",
          "LastRemoteHost",
          "RemoveReason",
          "HoldReason");
  static final AdColumns COLUMNS = new AdColumns(ATTRIBUTES);
  static final String WAITS_FOR_OTHERS = "waiting for the jobs that it depends on";

  private static final int IDLE = 1;
  private static final int RUNNING = 2;
  private static final int REMOVED = 3;
  private static final int COMPLETED = 4;
  private static final int HELD = 5;
  private static final int SUSPENDED = 7;

  private JobAds() {}

  /** Returns the standard columns and more. */
  static AdColumns columnsWith(String... more) {
    return new AdColumns(Stream.concat(ATTRIBUTES.stream(), Stream.of(more)).toList());
  }

  /** Reads a job in the queue, where a removed job stays while its processes are stopped. */
  static JobStatus queued(ClassAd ad) {
    boolean stopping = ad.number("JobStatus") == REMOVED && ad.number("LastJobStatus") == RUNNING;
    return status(ad, stopping ? CondorState.of(JobState.RUNNING, "being removed") : jobState(ad));
  }

  static JobStatus departed(ClassAd ad) {
    return status(ad, jobState(ad));
  }

  private static JobStatus status(ClassAd ad, CondorState jobState) {
    String slot = ad.text("RemoteHost");
    if (slot.isEmpty() && jobState.state().isFinal()) {
      slot = ad.text("LastRemoteHost");
    }
    return jobState.status(ad.text("BerthName"), ad.number("ClusterId"), ad.index(), machine(slot));
  }

  /** Returns the machine of a slot such as {@code slot1_2@gpu01}. */
  static String machine(String slot) {
    return slot.substring(slot.lastIndexOf('@') + 1);
  }

  private static CondorState jobState(ClassAd ad) {
    // A job whose end cannot be logged, as on a full disk, stays in the queue but runs no more.
    int status = ad.number("JobStatus");
    boolean ended = ad.is("TerminationPending") && (status == IDLE || status == RUNNING);
    return switch (ended ? COMPLETED : status) {
      case IDLE ->
          CondorState.of(
              JobState.PENDING, ad.is("BerthWaiting") ? WAITS_FOR_OTHERS : "waiting for a machine");
      case REMOVED -> CondorEndings.removed(ad.text("RemoveReason"));
      case COMPLETED ->
          ad.is("ExitBySignal")
              ? CondorEndings.killed(ad.number("ExitSignal"))
              : CondorEndings.exited(ad.number("ExitCode"));
      case HELD -> CondorEndings.held(ad.number("HoldReasonCode"), ad.text("HoldReason"));
      case SUSPENDED -> CondorState.of(JobState.SUSPENDED, "suspended by its machine");
      default -> CondorState.of(JobState.RUNNING, "");
    };
  }
}
