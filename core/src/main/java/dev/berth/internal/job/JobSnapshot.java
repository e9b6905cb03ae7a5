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
 */
record JobSnapshot(
    JobState state,
    String reason,
    boolean stuck,
    boolean unsettled,
    Optional<Ending> ending,
    boolean mustRecord) {

  static JobSnapshot live(JobState state, String reason, boolean stuck, boolean unsettled) {
    return new JobSnapshot(state, reason, stuck, unsettled, Optional.empty(), false);
  }

  /** Returns the state with its reason. */
  String text() {
    return state + (reason.isEmpty() ? "" : " (" + reason + ")");
  }

  static JobSnapshot ended(Ending ending, boolean mustRecord) {
    return new JobSnapshot(
        ending.state(), ending.reason(), false, false, Optional.of(ending), mustRecord);
  }
}
