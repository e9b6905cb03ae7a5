package dev.berth.condor.internal;

import dev.berth.JobState;
import dev.berth.spi.JobStatus;
import java.util.OptionalInt;

/** A {@link JobStatus} without the job's name, id and node. */
record CondorState(JobState state, String reason, OptionalInt exitCode, boolean stuck) {
  static CondorState of(JobState state, String reason) {
    return new CondorState(state, reason, OptionalInt.empty(), false);
  }

  JobStatus status(String jobName, int cluster, int index, String node) {
    return new JobStatus(
        jobName, index, cluster + "." + index, state, reason, node, exitCode, stuck);
  }
}
