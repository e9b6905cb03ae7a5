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

import dev.berth.JobState;
import dev.berth.internal.store.Markers;
import dev.berth.internal.store.Markers.Ending;
import dev.berth.internal.store.Markers.Exit;
import dev.berth.internal.store.Markers.Start;
import dev.berth.internal.store.RunSpec.Kind;
import dev.berth.internal.transport.Deadline;
import dev.berth.spi.JobStatus;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;

/**
 * Decides where a job stands, from its markers and the scheduler's word, without I/O. An exit that
 * nothing disturbed is taken from the markers alone; any other waits for the scheduler to say why.
 *
 * @param grace how long a file may take to show
 */
record Verdict(JobFacts job, Placement placement, Markers markers, Hearsay heard, Duration grace) {
  // A job that wrote nothing at all fails in any case, so only its logs could be late.
  private static final Duration GRACE_FOR_NOTHING = Duration.ofSeconds(10);

  /** How far a job has got on its way to the scheduler. */
  enum Placement {
    WAITING_FOR_ROOM,
    UNCONFIRMED,
    QUEUED
  }

  Standing standing() {
    return markers
        .result()
        .map(recorded -> Standing.ended(recorded, false))
        .or(() -> markers.done().flatMap(this::byMarkersAlone))
        .or(this::afterLeavingTheQueue)
        .orElseGet(this::stillThere);
  }

  private Optional<Standing> byMarkersAlone(Exit done) {
    if (done.cause().equals("logs")) {
      return certain(
          FAILED,
          "its log "
              + job.stdout()
              + " cannot be written from the node. Use a folder on the shared file system");
    }
    if (done.stopped() && markers.cancelledBy().isPresent()) {
      return certain(CANCELLED, markers.cancelledBy().get());
    }
    if (done.stopped()) {
      return done.cause().equals("limit") ? certain(TIMED_OUT, outOfAttempts()) : Optional.empty();
    }
    int code = done.code().orElse(0);
    boolean disturbed =
        code == 137 || code == 143 || List.of("memory", "terminated").contains(done.cause());
    return disturbed ? Optional.empty() : certain(code == 0 ? SUCCEEDED : FAILED, "");
  }

  private Optional<Standing> afterLeavingTheQueue() {
    if (placement == Placement.WAITING_FOR_ROOM) {
      return markers.cancelledBy().flatMap(who -> certain(CANCELLED, who));
    }
    if (markers.done().isPresent()
        && heard.status().filter(s -> s.state() == PENDING).isPresent()) {
      // The scheduler took the node away and will start the job again, only for it to leave at
      // once.
      return Optional.of(byLastExit(PREEMPTED, ""));
    }
    if (heard.absences() == 0) {
      return Optional.empty();
    }
    if (markers.cancelledBy().isPresent() && markers.done().isEmpty() && !finishedByItself()) {
      return Optional.of(recorded(CANCELLED, markers.cancelledBy().get()));
    }
    return heard.ending().isPresent() ? bySchedulersWord(heard.ending().get()) : withNoWord();
  }

  private boolean finishedByItself() {
    return heard.ending().filter(word -> word.state() == SUCCEEDED).isPresent();
  }

  private Optional<Standing> bySchedulersWord(JobStatus word) {
    boolean finished = markers.done().filter(done -> done.word().equals("SUCCEEDED")).isPresent();
    if (word.state() != SUCCEEDED && word.state() != FAILED) {
      // Between two attempts, a scheduler can show the first one's ending for a moment.
      if (job.shape().maxAttempts() > 1
          && markers.done().isEmpty()
          && word.state() != CANCELLED
          && heard.absences() < 2) {
        return Optional.empty();
      }
      boolean overrules = word.state() == CANCELLED || word.state() == OUT_OF_MEMORY;
      return Optional.of(
          finished && !overrules ? recorded(SUCCEEDED, "") : recorded(word.state(), word.reason()));
    }
    if (markers.done().isPresent()) {
      return Optional.of(
          interruption()
              .map(cause -> byLastExit(cause.state(), cause.reason()))
              .orElseGet(this::byLastExit));
    }
    boolean wroteNothing = markers.attempts().isEmpty() && word.state() == FAILED;
    if (job.kind() == Kind.SCRIPT) {
      return Optional.of(recorded(word.state(), word.reason()));
    }
    if (!absentFor(wroteNothing ? Deadline.shorter(grace, GRACE_FOR_NOTHING) : grace)) {
      return Optional.empty();
    }
    if (wroteNothing) {
      return Optional.of(
          recorded(
              FAILED,
              joined(
                  word.reason(),
                  "it ended before its first line. Check that the nodes share "
                      + job.folder()
                      + " and can write there; the profile's workDir sets it")));
    }
    return Optional.of(
        markers.lastExit().isPresent()
            ? byLastExit()
            : recorded(word.state(), joined(word.reason(), "it left no record of its exit")));
  }

  /** Returns the latest record in which the scheduler did more than pass on an exit code. */
  private Optional<JobStatus> interruption() {
    return heard.history().orElse(List.of()).stream()
        .filter(old -> old.state().isFinal() && old.state() != SUCCEEDED && old.state() != FAILED)
        .reduce((earlier, later) -> later);
  }

  private Optional<Standing> withNoWord() {
    // Records that end with a live job outrank a queue that does not list it.
    if (heard.absences() < 2 || heard.history().filter(records -> !records.isEmpty()).isPresent()) {
      return Optional.empty();
    }
    if (markers.lastExit().isPresent()
        && heard.history().filter(List::isEmpty).isPresent()
        && markers.done().isPresent()) {
      return Optional.of(byLastExit());
    }
    if (!absentFor(grace)) {
      return Optional.empty();
    }
    if (markers.lastExit().isPresent() || markers.done().isPresent()) {
      return Optional.of(byLastExit());
    }
    if (heard.history().isEmpty()) {
      return Optional.empty();
    }
    if (placement == Placement.UNCONFIRMED && markers.attempts().isEmpty()) {
      // This is not recorded, so that submitting the same key again can still queue the job.
      return certain(LOST, "it never reached the scheduler, and its command has not run");
    }
    return Optional.of(
        recorded(LOST, "it has left the queue, and neither it nor the scheduler recorded why"));
  }

  private Standing byLastExit() {
    Optional<Start> last = markers.lastAttempt();
    boolean restarted = markers.done().filter(done -> done.cause().equals("restarted")).isPresent();
    if (last.isEmpty()
        || restarted
        || !markers.lastExit().map(Exit::cause).orElse("").equals("terminated")) {
      return byLastExit(last.map(attempt -> cause(job, attempt)).orElse(CANCELLED), "");
    }
    Duration ran = Duration.between(last.get().at(), markers.lastExit().orElseThrow().at());
    boolean atLimit =
        job.shape()
            .resources()
            .time()
            .filter(limit -> ran.plusSeconds(5).compareTo(limit) >= 0)
            .isPresent();
    return atLimit
        ? byLastExit(TIMED_OUT, "")
        : byLastExit(CANCELLED, "by a TERM signal; the scheduler has no record of who sent it");
  }

  /**
   * Returns the ending that the last exit gives, with this state if it was stopped from outside.
   */
  private Standing byLastExit(JobState ifStopped, String why) {
    Optional<Exit> exit = markers.lastExit().filter(last -> !last.stopped());
    if (exit.isEmpty()) {
      return recorded(ifStopped, joined(why, ifStopped == CANCELLED ? "" : outOfAttempts()));
    }
    int code = exit.get().code().orElse(0);
    if (exit.get().cause().equals("memory") && code == 137) {
      return recorded(OUT_OF_MEMORY, "the kernel killed it");
    }
    return recorded(
        code == 0 ? SUCCEEDED : FAILED, code > 128 ? "killed by signal " + (code - 128) : "");
  }

  private Standing stillThere() {
    Optional<JobStatus> word = heard.status().filter(status -> !status.state().isFinal());
    boolean again =
        markers.lastExit().isPresent()
            && markers.done().isEmpty()
            && markers.attempts().size() < job.shape().maxAttempts();
    boolean ending =
        heard.absences() > 0
            || (heard.status().isPresent() && word.isEmpty())
            || markers.done().isPresent()
            || markers.cancelledBy().isPresent()
            || (markers.lastExit().isPresent() && !again);
    if (word.isPresent() && !(again && word.get().state() == RUNNING)) {
      // After TERM, only the scheduler knows whether the job comes back.
      return Standing.live(word.get().state(), word.get().reason(), word.get().stuck(), ending);
    }
    if (again) {
      boolean terminated = markers.lastExit().orElseThrow().cause().equals("terminated");
      return Standing.live(PENDING, "it waits for its next attempt", false, ending || terminated);
    }
    String reason = placement == Placement.WAITING_FOR_ROOM ? "it waits for room in the queue" : "";
    return Standing.live(markers.attempts().isEmpty() ? PENDING : RUNNING, reason, false, ending);
  }

  /** Returns what ended an attempt that is over, as far as its markers tell. */
  static JobState cause(JobFacts job, Start attempt) {
    if (attempt.exit().isEmpty()) {
      return NODE_FAILED;
    }
    Exit exit = attempt.exit().get();
    if (!exit.stopped()) {
      return exit.word().equals("SUCCEEDED") ? SUCCEEDED : FAILED;
    }
    // Where Berth does not know the limit, it is the scheduler that warns of it.
    boolean limit =
        exit.cause().equals("limit")
            || (exit.cause().equals("warned") && job.shape().resources().time().isEmpty());
    return limit ? TIMED_OUT : PREEMPTED;
  }

  private String outOfAttempts() {
    int most = job.shape().maxAttempts();
    return most > 1 && markers.attempts().size() >= most
        ? "all " + most + " attempts are used"
        : "";
  }

  private boolean absentFor(Duration time) {
    return heard.firstAbsence().since().compareTo(time) >= 0;
  }

  private Optional<Standing> certain(JobState state, String reason) {
    return Optional.of(Standing.ended(ending(state, reason), false));
  }

  private Standing recorded(JobState state, String reason) {
    return Standing.ended(ending(state, reason), true);
  }

  private Ending ending(JobState state, String reason) {
    List<JobState> causes = new ArrayList<>();
    markers.attempts().forEach(attempt -> causes.add(cause(job, attempt)));
    // A job that is cancelled while it waits for its next attempt did not end its last one so.
    boolean waited =
        state == CANCELLED && markers.done().isEmpty() && markers.lastExit().isPresent();
    if (!causes.isEmpty() && !waited) {
      causes.set(causes.size() - 1, state);
    }
    OptionalInt code =
        markers
            .lastExit()
            .map(Exit::code)
            .orElseGet(
                () ->
                    state == SUCCEEDED || state == FAILED
                        ? heard.ending().map(JobStatus::exitCode).orElse(OptionalInt.empty())
                        : OptionalInt.empty());
    Instant at = markers.done().map(Exit::at).orElseGet(Instant::now);
    return new Ending(
        state,
        code,
        at,
        List.copyOf(causes),
        markers.note().filter(note -> reason.isEmpty()).orElse(reason));
  }

  private static String joined(String first, String second) {
    return first.isEmpty() || second.isEmpty() ? first + second : first + "; " + second;
  }
}
