package dev.berth.internal.job;

import static dev.berth.JobState.CANCELLED;
import static dev.berth.JobState.LOST;
import static dev.berth.JobState.PENDING;
import static dev.berth.JobState.SUCCEEDED;

import dev.berth.internal.rundir.Markers;
import dev.berth.internal.rundir.Markers.Ending;
import dev.berth.internal.rundir.Markers.Exit;
import dev.berth.spi.JobStatus;
import java.util.Optional;

/**
 * Decides where a packed sweep's point stands, without I/O. The scheduler knows only the workers,
 * so the markers decide, and its word counts only once all workers have left.
 *
 * @param common the rules for a job of its own, some of which hold here too
 * @param round how often the point has had workers before
 */
record PackedResolver(StateResolver common, int round) {
  /** How often a point gets workers, if they keep dying before it has ended. */
  static final int MOST_ROUNDS = 5;

  JobSnapshot snapshot() {
    Markers markers = common.markers();
    return markers
        .result()
        .or(() -> markers.done().map(this::byDone))
        .or(this::cancelledAtRest)
        .map(ending -> JobSnapshot.ended(ending, false))
        .or(this::withNoWorkerLeft)
        .orElseGet(common::unfinished);
  }

  private Ending byDone(Exit done) {
    EndingResolver endings = common.endings();
    return common
        .byDoneAlone(done)
        .or(() -> cancelled().filter(ending -> done.stopped()))
        .or(
            () ->
                common
                    .markers()
                    .lastAttempt()
                    .map(attempt -> EndingResolver.cause(common.job(), attempt))
                    .map(cause -> endings.byLastExit(cause, "its worker was stopped")))
        .orElseGet(endings::byMarkers);
  }

  /** A wrapper looks for the marker after it has recorded its start, so this point will not run. */
  private Optional<Ending> cancelledAtRest() {
    Markers markers = common.markers();
    boolean atRest =
        markers.attempts().isEmpty()
            || markers.lastExit().filter(exit -> exit.code().isPresent()).isPresent()
            || common.report().status().filter(status -> status.state() == PENDING).isPresent()
            || common.report().absences() > 0;
    return cancelled().filter(ending -> atRest);
  }

  private Optional<Ending> cancelled() {
    return common.markers().cancelledBy().map(who -> common.endings().of(CANCELLED, who));
  }

  private Optional<JobSnapshot> withNoWorkerLeft() {
    // Between two of its runs, a scheduler can show a worker as ended for a moment.
    if (common.report().absences() < 2) {
      return Optional.empty();
    }
    Optional<JobStatus> died = common.report().ending().filter(it -> it.state() != SUCCEEDED);
    if (died.isEmpty()) {
      String why = "its workers have left the queue, and neither it nor they recorded its end";
      return Optional.of(JobSnapshot.ended(common.endings().of(LOST, why), true))
          .filter(lost -> common.hasVanished());
    }
    JobStatus worker = died.get();
    if (worker.state() == CANCELLED) {
      String who = worker.reason().isEmpty() ? "its workers were cancelled" : worker.reason();
      return Optional.of(JobSnapshot.ended(common.endings().of(CANCELLED, who), true));
    }
    String how = worker.state() + (worker.reason().isEmpty() ? "" : ", " + worker.reason());
    if (round + 1 < MOST_ROUNDS) {
      return Optional.of(
          JobSnapshot.stranded("its workers have died (" + how + "), and it waits for new ones"));
    }
    String why = "its workers have died " + MOST_ROUNDS + " times (" + how + ")";
    return Optional.of(JobSnapshot.ended(common.endings().of(worker.state(), why), true));
  }
}
