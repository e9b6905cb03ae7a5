package dev.berth.internal.runs;

import dev.berth.JobSpec;
import dev.berth.RefusedException;
import dev.berth.internal.cluster.ClusterContext;
import dev.berth.internal.job.JobMonitor;
import dev.berth.internal.job.JobTracker;
import dev.berth.internal.job.RunLoader;
import dev.berth.internal.rundir.RunSpec.Kind;
import dev.berth.internal.rundir.StoredJob;
import dev.berth.internal.rundir.StoredJobs;
import dev.berth.internal.submit.RetryPlanner;
import dev.berth.internal.submit.RetryPlanner.NewJob;
import dev.berth.internal.submit.RetryPlanner.OldJob;
import dev.berth.internal.submit.Submissions;
import dev.berth.internal.sweep.Sweeps;
import java.util.List;
import java.util.Optional;
import java.util.function.UnaryOperator;

/** Reads what a job was submitted with, and submits it again. */
public record Retries(
    ClusterContext cluster, JobMonitor monitor, Submissions submissions, Sweeps sweeps) {
  public Optional<JobSpec> spec(JobTracker job) {
    return switch (job.facts().kind()) {
      case JOB -> stored(job).map(StoredJob::spec);
      case SWEEP -> sweeps.retriesOf(job).spec(job);
      case ALLOCATION, SCRIPT -> Optional.empty();
    };
  }

  public JobTracker retry(JobTracker job, UnaryOperator<JobSpec> change) {
    String title = job.facts().title();
    if (job.facts().isAllocation()) {
      throw new RefusedException(title + " cannot be retried. Ask for another with allocate(...).");
    }
    if (job.facts().kind() == Kind.SCRIPT) {
      throw new RefusedException(
          title + " is a script's, which has no spec to retry. Use submitScript(...) again.");
    }
    if (!job.hasEnded()) {
      monitor.refresh(List.of(job));
    }
    if (!job.hasEnded()) {
      throw job.facts().error("has not ended, so it cannot be retried. Await or cancel it first.");
    }
    if (job.facts().kind() == Kind.SWEEP) {
      return sweeps.retriesOf(job).retry(job, change);
    }
    String mend = "Submit it anew; its checkpoint is in " + job.facts().checkpointFolder() + ".";
    StoredJob stored = stored(job).orElseThrow(() -> RetryPlanner.noSpec(title, mend));
    NewJob next =
        new RetryPlanner(cluster, submissions.submitter())
            .plan(List.of(new OldJob(title, stored, job.hasStarted())), change)
            .get(0);
    return new LostRuns(cluster)
        .submit(next.spec().key(), () -> submissions.retry(job.id(), next.spec(), next.code()));
  }

  private Optional<StoredJob> stored(JobTracker job) {
    // This throws if the folder is no longer this job's.
    new RunLoader(cluster, monitor).specOf(job);
    return new StoredJobs(cluster.store(), job.facts().folder()).job();
  }
}
