package dev.berth.internal.job;

import dev.berth.JobState;
import dev.berth.internal.util.Deadline;
import dev.berth.spi.JobStatus;
import java.time.Duration;
import java.util.List;
import java.util.Optional;

/**
 * What the scheduler has said of a job. A query that fails adds nothing to it.
 *
 * @param status its latest word, from the queue or the event log
 * @param absences in how many queries in a row the job was missing from the queue, or had ended
 * @param firstAbsence when the first of these was answered
 * @param history the records of its attempts, if asking for them worked
 */
record SchedulerReport(
    Optional<JobStatus> status,
    int absences,
    Deadline firstAbsence,
    Optional<List<JobStatus>> history) {
  static final SchedulerReport NONE =
      new SchedulerReport(Optional.empty(), 0, Deadline.now(), Optional.empty());

  static SchedulerReport of(JobStatus status) {
    return new SchedulerReport(Optional.of(status), 0, NONE.firstAbsence, Optional.empty());
  }

  SchedulerReport absent(Optional<JobStatus> ended, Optional<List<JobStatus>> records) {
    return new SchedulerReport(
        ended.or(() -> status.filter(known -> known.state().isFinal())),
        absences + 1,
        absences == 0 ? Deadline.now() : firstAbsence,
        records.or(() -> history));
  }

  /** Returns this with its absence counted only up to a moment in the past. */
  SchedulerReport asOf(Deadline moment) {
    Deadline shifted = new Deadline(firstAbsence.nanos() + moment.since().toNanos());
    return new SchedulerReport(status, absences, shifted, history);
  }

  /** Returns the records of its attempts; none if asking for them failed. */
  List<JobStatus> records() {
    return history.orElse(List.of());
  }

  /** Tells whether the last record is of a job that has not ended. */
  boolean recordedAsLive() {
    return lastRecord().filter(last -> !last.state().isFinal()).isPresent();
  }

  Optional<JobStatus> lastRecord() {
    return records().stream().reduce((earlier, later) -> later);
  }

  boolean absentFor(Duration time) {
    return absences > 0 && firstAbsence.since().compareTo(time) >= 0;
  }

  /** Returns how the scheduler says the job ended. Its records say more than its queue. */
  Optional<JobStatus> ending() {
    Optional<JobStatus> queued = status.filter(known -> known.state().isFinal());
    return lastRecord()
        .filter(last -> last.state().isFinal())
        .filter(last -> queued.isEmpty() || agree(queued.get().state(), last.state()))
        .or(() -> queued);
  }

  // Only the records know that a part of a failed job ran out of memory.
  private static boolean agree(JobState queued, JobState recorded) {
    return queued == recorded || (queued == JobState.FAILED && recorded == JobState.OUT_OF_MEMORY);
  }
}
