package dev.berth.internal.job;

import static java.util.Comparator.comparing;

import dev.berth.JobState;
import dev.berth.spi.JobStatus;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;

/** Turns what a scheduler says of a packed sweep's workers into what it would say of a point. */
final class WorkerStatuses {
  private WorkerStatuses() {}

  static boolean hasProcesses(JobStatus worker) {
    return worker.state() == JobState.RUNNING || worker.state() == JobState.SUSPENDED;
  }

  /** Returns the worker that is nearest to starting a point. */
  static JobStatus mostHopeful(List<JobStatus> live) {
    return Collections.min(
        live,
        comparing((JobStatus worker) -> !hasProcesses(worker))
            .thenComparing(JobStatus::stuck)
            .thenComparing(worker -> worker.state() == JobState.HELD));
  }

  /** Returns a point's status, given the workers that have not ended. */
  static JobStatus of(JobTracker point, List<JobStatus> live) {
    boolean hasStopped = point.markers().lastExit().filter(it -> it.code().isPresent()).isPresent();
    for (JobStatus worker : live) {
      if (!hasStopped && hasProcesses(worker) && worker.schedulerId().equals(point.schedulerId())) {
        return worker;
      }
    }
    JobStatus next = mostHopeful(live);
    if (hasProcesses(next)) {
      return status(next, JobState.PENDING, "it waits for room in a worker");
    }
    String why = next.reason().isEmpty() ? "" : ": " + next.reason();
    return status(next, next.state(), "no worker runs yet" + why);
  }

  /**
   * Returns the ending that says most about why points are left: a cancel, or else a failure.
   *
   * @param statuses of workers that have all left the queue, the oldest first
   */
  static Optional<JobStatus> ending(List<JobStatus> statuses) {
    Map<String, JobStatus> last = new LinkedHashMap<>();
    statuses.forEach(worker -> last.put(worker.schedulerId(), worker));
    return last.values().stream()
        .filter(worker -> worker.state().isFinal())
        .min(comparing(WorkerStatuses::rank))
        .map(worker -> status(worker, worker.state(), worker.reason()));
  }

  private static int rank(JobStatus worker) {
    return switch (worker.state()) {
      // Cancelling a worker that has not run does not ask for the points to be stopped.
      case CANCELLED -> worker.node().isEmpty() ? 2 : 0;
      case SUCCEEDED -> 3;
      default -> 1;
    };
  }

  // A worker's id, node and exit code are not the point's.
  private static JobStatus status(JobStatus worker, JobState state, String reason) {
    return new JobStatus(
        worker.jobName(), 0, "", state, reason, "", OptionalInt.empty(), worker.stuck());
  }
}
