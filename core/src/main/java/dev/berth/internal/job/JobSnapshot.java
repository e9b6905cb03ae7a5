package dev.berth.internal.job;

import dev.berth.JobState;
import dev.berth.internal.rundir.Markers.Ending;
import java.util.Optional;

/**
 * The state of a job at one moment.
 *
 * @param stuck whether it cannot start unless somebody steps in
 * @param unsettled whether it is ending, and more is needed to say how
 * @param mustRecord whether only the scheduler knows the ending, so that it must be written down
 * @param stranded whether it is a packed point whose workers have all died, so that it needs new
 *     ones
 */
record JobSnapshot(
    JobState state,
    String reason,
    boolean stuck,
    boolean unsettled,
    Optional<Ending> ending,
    boolean mustRecord,
    boolean stranded) {

  static JobSnapshot live(JobState state, String reason, boolean stuck, boolean unsettled) {
    return new JobSnapshot(state, reason, stuck, unsettled, Optional.empty(), false, false);
  }

  static JobSnapshot stranded(String reason) {
    return new JobSnapshot(JobState.PENDING, reason, false, false, Optional.empty(), false, true);
  }

  /** Returns the state with its reason. */
  String text() {
    return state + (reason.isEmpty() ? "" : " (" + reason + ")");
  }

  static JobSnapshot ended(Ending ending, boolean mustRecord) {
    return new JobSnapshot(
        ending.state(), ending.reason(), false, false, Optional.of(ending), mustRecord, false);
  }
}
