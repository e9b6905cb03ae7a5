package dev.berth.internal.job;

import dev.berth.JobState;
import dev.berth.spi.JobStatus;
import java.time.Duration;
import java.util.List;
import java.util.Optional;

/**
 * What the scheduler has said of a job. A query that fails adds nothing to it.
 *
 * @param status its latest status, from the queue or the event log
 * @param absences in how many queries in a row the job was missing from the queue, or had ended
 * @param absent how long it was from the answer to the first of these to the start of the last
 * @param history the records of its attempts, if asking for them worked
 * @param historyFailures how often in a row that has failed since
 */
record SchedulerReport(
    Optional<JobStatus> status,
    int absences,
    Duration absent,
    Optional<List<JobStatus>> history,
    int historyFailures) {
  static final SchedulerReport NONE = of(Optional.empty());

  /** Only after this many failures in a row is an ending decided without fresh records. */
  private static final int TRIES_FOR_HISTORY = 4;

  static SchedulerReport of(Optional<JobStatus> status) {
    return new SchedulerReport(status, 0, Duration.ZERO, Optional.empty(), 0);
  }

  SchedulerReport absent(
      Optional<JobStatus> ended, Optional<List<JobStatus>> records, Duration time) {
    int failures = records.isPresent() ? 0 : historyFailures + 1;
    return new SchedulerReport(
        ended.or(() -> status.filter(known -> known.state().isFinal())),
        absences + 1,
        failures == 0 || failures >= TRIES_FOR_HISTORY ? time : absent,
        records.or(() -> history),
        failures);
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
    return absences > 0 && absent.compareTo(time) >= 0;
  }

  /** Returns how the scheduler says the job ended. Its records say more than its queue. */
  Optional<JobStatus> ending() {
    Optional<JobStatus> queued = status.filter(known -> known.state().isFinal());
    return lastRecord()
        .filter(last -> last.state().isFinal())
        .filter(last -> queued.isEmpty() || agree(queued.get().state(), last.state()))
        .or(() -> queued);
  }

  // Only the records know that a failed job ran out of memory, or an evicted one lost its node.
  private static boolean agree(JobState queued, JobState recorded) {
    return queued == recorded
        || (queued == JobState.FAILED && recorded == JobState.OUT_OF_MEMORY)
        || (queued == JobState.PREEMPTED && recorded == JobState.NODE_FAILED);
  }
}
