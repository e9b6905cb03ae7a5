package dev.berth.internal.job;

import dev.berth.Job;
import dev.berth.JobSpec;
import dev.berth.RunInfo;
import java.util.Optional;
import java.util.function.UnaryOperator;

/** The calls of a job that need its whole run, which the packages above this one serve. */
public interface StoredRuns {
  RunInfo info(JobTracker job);

  Optional<JobSpec> spec(JobTracker job);

  Job retry(JobTracker job, UnaryOperator<JobSpec> change);
}
