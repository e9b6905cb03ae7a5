package dev.berth.internal.job;

import static dev.berth.JobState.CANCELLED;
import static dev.berth.JobState.FAILED;
import static dev.berth.JobState.LOST;
import static dev.berth.JobState.NODE_FAILED;
import static dev.berth.JobState.OUT_OF_MEMORY;
import static dev.berth.JobState.PENDING;
import static dev.berth.JobState.PREEMPTED;
import static dev.berth.JobState.RUNNING;
import static dev.berth.JobState.SUCCEEDED;
import static dev.berth.JobState.TIMED_OUT;

import dev.berth.internal.rundir.Markers;
import dev.berth.internal.rundir.Markers.Cause;
import dev.berth.internal.rundir.Markers.Ending;
import dev.berth.internal.rundir.Markers.Exit;
import dev.berth.internal.rundir.Markers.Outcome;
import dev.berth.internal.util.Deadline;
import dev.berth.spi.JobStatus;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;

/**
 * Decides where a job stands, from its markers and the scheduler's report, without I/O. An exit
 * that nothing disturbed is taken from the markers alone; any other waits for the scheduler to say
 * why.
 *
 * @param grace how long a file may take to show
 */
record StateResolver(
    JobFacts job, Placement placement, Markers markers, SchedulerReport report, Duration grace) {
  // A job that wrote nothing at all fails in any case, so only its logs could be late.
  private static final Duration GRACE_FOR_NOTHING = Duration.ofSeconds(10);

  /** For how many grace periods a record of a live job outranks a queue that omits it. */
  private static final int GRACES_FOR_A_LIVE_RECORD = 10;

  /** How many queries wait for the records to say who cancelled a job. */
  private static final int LOOKS_FOR_A_CANCELLER = 4;

  private static final Duration RECORDS_LAG = Duration.ofSeconds(12);

  /** The wrapper's exit code when it could not record a start, and so ran nothing. */
  private static final OptionalInt UNRECORDED = OptionalInt.of(122);

  private static final String UNWRITABLE_LOG =
      "its log %s cannot be written from the node. Use a folder on the shared file system";

  /** How far a job has got on its way to the scheduler. */
  enum Placement {
    WAITING_FOR_ROOM,
    UNCONFIRMED,
    QUEUED
  }

  JobSnapshot snapshot() {
    return markers
        .result()
        .or(() -> markers.done().flatMap(this::byDoneAlone))
        .or(this::beforeReachingTheQueue)
        .map(ending -> JobSnapshot.ended(ending, false))
        .or(() -> afterLeavingTheQueue().map(ending -> JobSnapshot.ended(ending, true)))
        .orElseGet(this::unfinished);
  }

  Optional<Ending> byDoneAlone(Exit done) {
    int code = done.code().orElse(0);
    if (!done.stopped() && done.cause() != Cause.LOGS) {
      boolean disturbed =
          code == 137
              || code == 143
              || done.cause() == Cause.MEMORY
              || done.cause() == Cause.TERMINATED;
      return disturbed
          ? Optional.empty()
          : Optional.of(endings().of(code == 0 ? SUCCEEDED : FAILED, ""));
    }
    return switch (done.cause()) {
      case LOGS -> Optional.of(endings().of(FAILED, UNWRITABLE_LOG.formatted(job.stdout())));
      case CANCELLED -> markers.cancelledBy().map(who -> endings().of(CANCELLED, who));
      case LIMIT -> Optional.of(endings().interrupted(TIMED_OUT, ""));
      default -> Optional.empty();
    };
  }

  private Optional<Ending> beforeReachingTheQueue() {
    if (placement == Placement.WAITING_FOR_ROOM) {
      // One that has started was submitted by another client, and has yet to stop.
      return markers
          .cancelledBy()
          .filter(who -> markers.attempts().isEmpty())
          .map(who -> endings().of(CANCELLED, who));
    }
    // This is not recorded, so that submitting the same key again can still queue the job.
    boolean neverTaken =
        placement == Placement.UNCONFIRMED
            && markers.equals(Markers.NONE)
            && report.ending().isEmpty()
            && hasVanished();
    return neverTaken
        ? Optional.of(
            endings().of(LOST, "it never reached the scheduler, and its command has not run"))
        : Optional.empty();
  }

  private Optional<Ending> afterLeavingTheQueue() {
    // Once the job has been started again, a report that it is pending is an old one.
    if (markers.done().filter(done -> done.cause() != Cause.RESTARTED).isPresent()
        && report.status().filter(s -> s.state() == PENDING).isPresent()) {
      // The scheduler took the node away and will start the job again, only for it to leave.
      return Optional.of(endings().byLastExit(PREEMPTED, ""));
    }
    if (report.absences() == 0) {
      return Optional.empty();
    }
    boolean finishedByItself =
        markers.done().filter(done -> !done.stopped()).isPresent()
            || report.ending().filter(reported -> reported.state() == SUCCEEDED).isPresent();
    if (markers.cancelledBy().isPresent() && !finishedByItself) {
      return Optional.of(endings().of(CANCELLED, markers.cancelledBy().get()));
    }
    if (report.ending().isEmpty()) {
      return withNoEndingReported();
    }
    JobStatus reported = report.ending().get();
    return isTheScriptsOwnExit(reported) ? afterAnExit(reported) : afterAnInterruption(reported);
  }

  private Optional<Ending> afterAnInterruption(JobStatus reported) {
    boolean cancelled = reported.state() == CANCELLED;
    // Between two attempts, a scheduler can show the first one's ending for a moment.
    boolean mayComeBack =
        job.shape().maxAttempts() > 1
            && markers.done().isEmpty()
            && !cancelled
            && report.absences() < 2;
    Optional<JobStatus> otherRecord =
        report
            .lastRecord()
            .filter(last -> cancelled && reported.reason().isEmpty() && last.state() != CANCELLED);
    // Accounting may not know of a job that has only just been submitted.
    boolean recordsLag =
        cancelled
            && reported.reason().isEmpty()
            && report.lastRecord().filter(last -> last.state().isFinal()).isEmpty()
            && !report.absentFor(RECORDS_LAG);
    if (mayComeBack
        || recordsLag
        || (otherRecord.isPresent() && report.absences() < LOOKS_FOR_A_CANCELLER)) {
      return Optional.empty();
    }
    if (otherRecord.filter(last -> last.state() == NODE_FAILED).isPresent()) {
      // A node that cannot start a job cancels it, and only the records tell that from a person.
      return Optional.of(endings().interrupted(NODE_FAILED, otherRecord.get().reason()));
    }
    boolean finished =
        markers.done().filter(done -> done.outcome() == Outcome.SUCCEEDED).isPresent();
    return Optional.of(
        finished && !cancelled && reported.state() != OUT_OF_MEMORY
            ? endings().of(SUCCEEDED, "")
            : endings().interrupted(reported.state(), reported.reason()));
  }

  private Optional<Ending> afterAnExit(JobStatus reported) {
    if (markers.done().isPresent()) {
      // Only the records say what stopped the last attempt, and they can be behind the queue.
      if (job.shape().maxAttempts() > 1
          && markers.done().get().stopped()
          && (report.history().isEmpty() || report.recordedAsLive())
          && !report.absentFor(grace)) {
        return Optional.empty();
      }
      return Optional.of(
          report.records().stream()
              .filter(old -> old.state().isFinal() && !isTheScriptsOwnExit(old))
              .reduce((earlier, later) -> later)
              .map(cause -> endings().byLastExit(cause.state(), cause.reason()))
              .orElseGet(endings()::byMarkers));
    }
    if (!job.hasWrapper()) {
      return Optional.of(endings().of(reported.state(), reported.reason()));
    }
    boolean wroteNothing = markers.attempts().isEmpty() && reported.state() == FAILED;
    boolean unrecorded =
        reported.exitCode().equals(UNRECORDED)
            && (markers.attempts().isEmpty() || markers.lastExit().isPresent());
    if (!report.absentFor(
        wroteNothing || unrecorded ? Deadline.shorter(grace, GRACE_FOR_NOTHING) : grace)) {
      return Optional.empty();
    }
    if (unrecorded) {
      return Optional.of(endings().notStarted());
    }
    // An exit of an earlier attempt may be all that shows of a job that went on to succeed.
    if (markers.lastExit().isPresent() && reported.state() == FAILED) {
      return Optional.of(endings().byMarkers());
    }
    String why =
        wroteNothing
            ? "it ended before its first line. Check that the nodes share "
                + job.folder()
                + " and can write there, and that it is not full; the profile's workDir sets it"
            : "it left no record of its exit, as on a full disk, so its output may not be whole";
    return Optional.of(
        endings().of(reported.state(), EndingResolver.joined(reported.reason(), why)));
  }

  private static boolean isTheScriptsOwnExit(JobStatus reported) {
    return reported.state() == SUCCEEDED || reported.state() == FAILED;
  }

  private Optional<Ending> withNoEndingReported() {
    if (report.absences() < 2) {
      return Optional.empty();
    }
    boolean noRecords = report.history().filter(List::isEmpty).isPresent();
    if (markers.done().isPresent()) {
      return noRecords || report.absentFor(grace)
          ? Optional.of(endings().byMarkers())
          : Optional.empty();
    }
    if (markers.lastExit().isPresent()) {
      return isOverdue() ? Optional.of(endings().byMarkers()) : Optional.empty();
    }
    return hasVanished()
        ? Optional.of(
            endings()
                .of(LOST, "it has left the queue, and neither it nor the scheduler recorded why"))
        : Optional.empty();
  }

  /** Tells whether the queue and the records have both answered, and late files are due. */
  boolean hasVanished() {
    return report.absences() >= 2 && report.history().isPresent() && isOverdue();
  }

  // Records that missed a job's end list it as running for ever.
  private boolean isOverdue() {
    return report.absentFor(
        report.recordedAsLive() ? grace.multipliedBy(GRACES_FOR_A_LIVE_RECORD) : grace);
  }

  JobSnapshot unfinished() {
    Optional<JobStatus> reported = report.status().filter(status -> !status.state().isFinal());
    boolean again =
        markers.lastExit().filter(exit -> exit.cause() != Cause.CANCELLED).isPresent()
            && markers.done().isEmpty()
            && markers.attempts().size() < job.shape().maxAttempts();
    boolean ending =
        report.absences() > 0
            || (report.status().isPresent() && reported.isEmpty())
            || markers.done().isPresent()
            || markers.cancelledBy().isPresent()
            || (markers.lastExit().isPresent() && !again);
    if (reported.isPresent() && !(again && reported.get().state() == RUNNING)) {
      return JobSnapshot.live(
          reported.get().state(), reported.get().reason(), reported.get().stuck(), ending);
    }
    if (again) {
      // After TERM, only the scheduler knows whether the job comes back.
      boolean terminated = markers.lastExit().orElseThrow().cause() == Cause.TERMINATED;
      return JobSnapshot.live(
          PENDING, "it waits for its next attempt", false, ending || terminated);
    }
    String reason = placement == Placement.WAITING_FOR_ROOM ? "it waits for room in the queue" : "";
    return JobSnapshot.live(
        markers.attempts().isEmpty() ? PENDING : RUNNING, reason, false, ending);
  }

  EndingResolver endings() {
    return new EndingResolver(job, markers, report);
  }
}
