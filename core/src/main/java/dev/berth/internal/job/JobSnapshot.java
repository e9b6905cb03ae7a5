package dev.berth.internal.job;

import dev.berth.JobState;
import dev.berth.internal.rundir.Markers.Ending;
import java.util.Optional;

/**
 * Where a job stands.
 *
 * @param stuck whether it cannot start unless somebody steps in
 * @param unsettled whether it is ending, and more is needed to say how
 * @param mustRecord whether the ending rests on the scheduler's word, which does not last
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

  static JobSnapshot ended(Ending ending, boolean mustRecord) {
    return new JobSnapshot(
        ending.state(), ending.reason(), false, false, Optional.of(ending), mustRecord);
  }
}
