package dev.berth.internal.job;

import dev.berth.internal.rundir.Markers;
import dev.berth.internal.rundir.Markers.Ending;
import dev.berth.internal.util.Deadline;
import dev.berth.spi.JobStatus;
import java.util.List;
import java.util.Optional;

/**
 * News of a job: the only thing that changes a {@link JobTracker}. Where an event has {@code
 * asked}, that is when the request began, by which the tracker tells old news from new.
 */
public sealed interface JobEvent {
  /** An event with its job. */
  record Update(JobTracker job, JobEvent event) {}

  /**
   * The job is a part of this call to the scheduler.
   *
   * @param schedulerId empty if the reply was lost
   * @param quiet whether its first news can wait for the next regular query
   */
  record Submitted(Batch batch, int index, String schedulerId, boolean quiet) implements JobEvent {}

  record MarkersRead(Markers markers, Deadline asked) implements JobEvent {}

  /** The scheduler lists the job as waiting or running. */
  record InQueue(JobStatus status, Deadline asked) implements JobEvent {}

  /**
   * The scheduler does not list the job, or lists it as ended.
   *
   * @param history the accounting records of its attempts; empty if asking for them failed
   */
  record NotInQueue(Optional<JobStatus> ending, Optional<List<JobStatus>> history, Deadline asked)
      implements JobEvent {}

  /** The scheduler's event log has this entry. */
  record Logged(JobStatus status) implements JobEvent {}

  /** The job was cancelled or released, so what the scheduler has said so far is out of date. */
  record ActedOn() implements JobEvent {}

  /** The job may have died or been cancelled without leaving a marker. */
  record Doubted() implements JobEvent {}

  /** The job ends so, unless its markers hold another result. */
  record Ended(Ending ending) implements JobEvent {}
}
