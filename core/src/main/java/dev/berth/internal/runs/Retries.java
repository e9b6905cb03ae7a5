package dev.berth.internal.runs;

import dev.berth.JobSpec;
import dev.berth.internal.cluster.ClusterContext;
import dev.berth.internal.job.JobMonitor;
import dev.berth.internal.job.JobTracker;
import dev.berth.internal.submit.Submissions;
import dev.berth.internal.sweep.Sweeps;
import java.util.Optional;
import java.util.function.UnaryOperator;

/** Reads what a job was submitted with, and submits it again. */
public record Retries(
    ClusterContext cluster, JobMonitor monitor, Submissions submissions, Sweeps sweeps) {
  public Optional<JobSpec> spec(JobTracker job) {
    throw new UnsupportedOperationException();
  }

  public JobTracker retry(JobTracker job, UnaryOperator<JobSpec> change) {
    throw new UnsupportedOperationException();
  }
}
