package dev.berth.condor.internal;

import dev.berth.JobState;
import dev.berth.spi.JobStatus;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Gathers one job's events into its attempts. */
final class AttemptHistory {
  private final String jobName;
  private final List<JobStatus> endings = new ArrayList<>();
  private @Nullable JobStatus current;
  private boolean running;
  // HTCondor logs an eviction when it stops a job for any cause, and the cause just after it.
  private boolean justInterrupted;
  private String node = "";

  AttemptHistory(String jobName) {
    this.jobName = jobName;
  }

  void add(UserLogEvent event) {
    Optional<CondorState> jobState = event.jobState();
    if (jobState.isEmpty() || (current != null && current.state().isFinal())) {
      return;
    }
    if (event.type() == UserLogEvent.EXECUTING) {
      node = event.node();
    }
    JobStatus status = status(jobState.get(), event);
    if (running && status.reason().startsWith(CondorEndings.NOT_RESUMABLE)) {
      // An eviction would be in the log. A lease that ends while the schedd is down is not.
      status = status(CondorState.of(JobState.NODE_FAILED, UserLogEvent.LOST_CONTACT), event);
    }
    if (justInterrupted && status.state().isFinal()) {
      JobStatus interrupted = endings.remove(endings.size() - 1);
      status = status.state() == JobState.PREEMPTED ? interrupted : status;
    }
    Optional<CondorState> interruption = event.interruption();
    if (running && interruption.isPresent()) {
      endings.add(status(interruption.get(), event));
    }
    justInterrupted = interruption.isPresent() && (running || justInterrupted);
    running = status.state() == JobState.RUNNING || status.state() == JobState.SUSPENDED;
    current = status;
  }

  private JobStatus status(CondorState jobState, UserLogEvent event) {
    String where = jobState.state() == JobState.PENDING ? "" : node;
    return jobState.status(jobName, event.cluster(), event.index(), where);
  }

  /** Returns how each earlier attempt ended, and then the job's current state. */
  List<JobStatus> statuses() {
    return Stream.concat(endings.stream(), Stream.ofNullable(current)).toList();
  }
}
