package dev.berth.internal.job;

import static dev.berth.JobState.CANCELLED;
import static dev.berth.JobState.FAILED;
import static dev.berth.JobState.NODE_FAILED;
import static dev.berth.JobState.OUT_OF_MEMORY;
import static dev.berth.JobState.PREEMPTED;
import static dev.berth.JobState.SUCCEEDED;
import static dev.berth.JobState.TIMED_OUT;

import dev.berth.JobState;
import dev.berth.internal.rundir.Markers;
import dev.berth.internal.rundir.Markers.Cause;
import dev.berth.internal.rundir.Markers.Ending;
import dev.berth.internal.rundir.Markers.Exit;
import dev.berth.internal.rundir.Markers.Outcome;
import dev.berth.internal.rundir.Markers.Start;
import dev.berth.spi.JobStatus;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Set;

/** Says how a job ended, once {@link StateResolver} has decided that it has. */
record EndingResolver(JobFacts job, Markers markers, SchedulerReport report) {
  private static final int KILLED = 137;
  private static final Set<Cause> WARNINGS = Set.of(Cause.LIMIT, Cause.WARNED, Cause.TERMINATED);

  /** Returns what ended an attempt that is over, as far as its markers tell. */
  static JobState cause(JobFacts job, Start attempt) {
    if (attempt.exit().isEmpty()) {
      return NODE_FAILED;
    }
    Exit exit = attempt.exit().get();
    if (!exit.stopped()) {
      return exit.outcome() == Outcome.SUCCEEDED ? SUCCEEDED : FAILED;
    }
    return switch (exit.cause()) {
      case CANCELLED -> CANCELLED;
      case LIMIT -> TIMED_OUT;
      // Where Berth does not know the limit, it is the scheduler that warns of it.
      case WARNED ->
          job.shape().resume().isPresent() && job.shape().resources().time().isEmpty()
              ? TIMED_OUT
              : PREEMPTED;
      default -> ranToItsLimit(job, attempt, exit) ? TIMED_OUT : PREEMPTED;
    };
  }

  private static boolean ranToItsLimit(JobFacts job, Start start, Exit exit) {
    Duration ran = Duration.between(start.at(), exit.at());
    // The scheduler's clock starts a little before the wrapper does.
    Optional<Duration> limit = job.shape().resources().time();
    return limit.isPresent() && ran.plusSeconds(5).compareTo(limit.get()) >= 0;
  }

  /** Returns the ending that the markers give when the scheduler has nothing to add. */
  Ending byMarkers() {
    Optional<Start> last = markers.lastAttempt();
    JobState cause = last.map(attempt -> cause(job, attempt)).orElse(CANCELLED);
    boolean unexplained =
        cause == PREEMPTED
            && exitWas(Cause.TERMINATED)
            && markers.done().filter(done -> done.cause() == Cause.RESTARTED).isEmpty();
    return unexplained
        ? byLastExit(CANCELLED, "by a TERM signal; the scheduler has no record of who sent it")
        : byLastExit(cause, "");
  }

  /** Returns the ending of a job that the scheduler interrupted, if its command was under way. */
  Ending byLastExit(JobState ifStopped, String why) {
    Optional<Exit> exit = markers.lastExit().filter(last -> !last.stopped());
    if (exit.isEmpty()) {
      return interrupted(ifStopped, why);
    }
    int code = exit.get().code().orElse(0);
    if (exit.get().cause() == Cause.MEMORY && code != 0) {
      return of(
          OUT_OF_MEMORY, "the kernel killed " + (code == KILLED ? "it" : "one of its processes"));
    }
    return of(code == 0 ? SUCCEEDED : FAILED, code > 128 ? "killed by signal " + (code - 128) : "");
  }

  /** Returns a stopped job's ending. A scheduler may call any requeue a preemption. */
  Ending interrupted(JobState state, String why) {
    boolean ownTimer = state == PREEMPTED && exitWas(Cause.LIMIT);
    int most = job.shape().maxAttempts();
    boolean used = state != CANCELLED && most > 1 && markers.attempts().size() >= most;
    return of(
        ownTimer ? TIMED_OUT : state,
        joined(ownTimer ? "" : why, used ? "all " + most + " attempts are used" : ""));
  }

  /** Returns the ending of a job whose next attempt could not be recorded, and so did not run. */
  Ending notStarted() {
    return new Ending(
        FAILED,
        OptionalInt.empty(),
        Instant.now(),
        markers.attempts().stream().map(attempt -> cause(job, attempt)).toList(),
        "attempt %d did not start, since the node cannot write in %s. Check that the disk or quota is not full and that the nodes share it, and submit the job again"
            .formatted(markers.attempts().size() + 1, job.folder()));
  }

  Ending of(JobState state, String reason) {
    List<JobState> causes = new ArrayList<>();
    markers.attempts().forEach(attempt -> causes.add(cause(job, attempt)));
    if (!causes.isEmpty() && !(state == CANCELLED && waitedForAnotherAttempt())) {
      causes.set(causes.size() - 1, state);
    }
    Optional<JobStatus> exited =
        report.ending().filter(reported -> state == SUCCEEDED || state == FAILED);
    Optional<OptionalInt> code =
        markers.lastExit().map(Exit::code).or(() -> exited.map(JobStatus::exitCode));
    Instant at = markers.done().map(Exit::at).orElseGet(Instant::now);
    String why = reason.isEmpty() ? note(state) : reason;
    String remarks = joined(aboutTheWarning(state), aboutTheOutput());
    return new Ending(
        state, code.orElse(OptionalInt.empty()), at, List.copyOf(causes), joined(why, remarks));
  }

  /** A holder succeeds only when it is idle, and a full disk may have kept it from noting that. */
  private String note(JobState state) {
    boolean wasIdle = job.isAllocation() && state == SUCCEEDED;
    return markers.note().orElse(wasIdle ? "it was idle for the profile's idleTimeout" : "");
  }

  private String aboutTheOutput() {
    if (markers.outputWasLost()) {
      return "some of its output could not be stored. Check the space and quota of " + job.stdout();
    }
    return markers.lastExit().filter(exit -> exit.leftOpen() && !exit.stopped()).isPresent()
        ? "it left a process running, which ends with the job and may have had more to print"
        : "";
  }

  private String aboutTheWarning(JobState state) {
    Optional<Exit> warned = markers.lastExit().filter(exit -> WARNINGS.contains(exit.cause()));
    if (warned.isEmpty() || job.shape().resume().isEmpty() || state == CANCELLED) {
      return "";
    }
    if (warned.get().unhandled()) {
      return state == SUCCEEDED ? "" : "nothing handled its warning";
    }
    if (state == SUCCEEDED) {
      return "it exited with 0 just after a warning, so check that it had finished; finishedWhen(...) lets Berth tell";
    }
    return warned.get().code().equals(OptionalInt.of(0))
        ? "its exit code 0 after a warning does not show that it had finished"
        : "";
  }

  /** Tells whether the last attempt was over, for a cause of its own, before the job ended. */
  private boolean waitedForAnotherAttempt() {
    if (job.shape().maxAttempts() == 1
        || markers.done().filter(done -> done.code().isPresent()).isPresent()) {
      return false;
    }
    return exitWas(Cause.LIMIT)
        || exitWas(Cause.WARNED)
        || (exitWas(Cause.TERMINATED) && markers.cancelledBy().isPresent())
        || report.records().size() > markers.attempts().size();
  }

  private boolean exitWas(Cause cause) {
    return markers.lastExit().filter(exit -> exit.cause() == cause).isPresent();
  }

  static String joined(String first, String second) {
    return first.isEmpty() || second.isEmpty() ? first + second : first + "; " + second;
  }
}
