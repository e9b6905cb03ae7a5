package dev.berth.internal.job;

import static java.util.Objects.requireNonNull;

import dev.berth.Attempt;
import dev.berth.Job;
import dev.berth.JobException;
import dev.berth.JobResult;
import dev.berth.JobSpec;
import dev.berth.JobState;
import dev.berth.Metrics;
import dev.berth.RunInfo;
import dev.berth.Usage;
import dev.berth.internal.cluster.ClusterContext;
import dev.berth.internal.job.JobCallbacks.Goal;
import dev.berth.internal.metrics.MetricsReader;
import dev.berth.internal.output.LiveOutput;
import dev.berth.internal.output.LogSource;
import dev.berth.internal.rundir.BatchSpec;
import dev.berth.internal.rundir.RunSpec.Kind;
import dev.berth.internal.util.Deadline;
import dev.berth.spi.Units;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** The user's side of a job. */
public final class JobHandle extends LiveOutput implements Job {
  private final JobTracker job;
  private final ClusterContext cluster;
  private final JobMonitor monitor;
  private final UnschedulableCheck unschedulable;
  private final LogSizeWatcher logSizes;
  private final JobCallbacks callbacks;
  private final StoredRuns runs;

  public JobHandle(
      JobTracker job,
      ClusterContext cluster,
      JobMonitor monitor,
      UnschedulableCheck unschedulable,
      LogSizeWatcher logSizes,
      JobCallbacks callbacks,
      StoredRuns runs) {
    this.job = job;
    this.cluster = cluster;
    this.monitor = monitor;
    this.unschedulable = unschedulable;
    this.logSizes = logSizes;
    this.callbacks = callbacks;
    this.runs = runs;
    // Jobs that Berth only reads, as for a prune, get no handle and so cause no events.
    job.reportChanges();
  }

  @Override
  public String id() {
    return job.id();
  }

  @Override
  public String name() {
    return job.facts().name();
  }

  @Override
  public boolean isAllocation() {
    return job.facts().isAllocation();
  }

  @Override
  public String schedulerId() {
    return job.schedulerId();
  }

  @Override
  public JobState state() {
    return job.state();
  }

  @Override
  public List<Attempt> attempts() {
    return JobAttempt.allOf(job);
  }

  @Override
  public String explain() {
    monitor.refresh(List.of(job));
    return JobExplainer.explain(cluster, job).text();
  }

  @Override
  public Usage usage() {
    return JobUsage.of(cluster, job);
  }

  @Override
  public Metrics metrics() {
    // This throws if the folder is no longer this job's. A sweep's spec is too large to read for
    // that.
    if (job.facts().kind() != Kind.SWEEP) {
      new RunLoader(cluster, monitor).specOf(job);
    }
    return MetricsReader.ofJob(cluster.store(), this);
  }

  @Override
  public String outputDirectory() {
    return job.facts().outputFolder();
  }

  @Override
  public String checkpointDirectory() {
    return job.facts().checkpointFolder();
  }

  @Override
  public RunInfo info() {
    return runs.info(job);
  }

  @Override
  public Optional<JobSpec> spec() {
    return runs.spec(job);
  }

  @Override
  public Job retry(UnaryOperator<JobSpec> change) {
    return runs.retry(job, requireNonNull(change));
  }

  @Override
  protected LogSource source() {
    return (stdout, stderr, wait) -> {
      // A log that grows all the time is followed with no pause in which checks would run.
      if (wait) {
        monitor.idleGpus().check(job);
      }
      return logs().fetch(stdout, stderr, wait);
    };
  }

  private JobLogs logs() {
    return new JobLogs(cluster, logSizes, job, this::checkWhileWaiting);
  }

  @Override
  public JobResult await() {
    return await(Deadline.FOREVER);
  }

  @Override
  public JobResult await(Duration timeout) {
    Wait wait =
        new Wait(cluster, job.changes(), "job " + (name().equals("job") ? id() : name()), timeout);
    try {
      wait.until(
          job::hasEnded,
          () -> {
            checkWhileWaiting();
            wait.show(job.snapshot().text());
          },
          () ->
              "%s is still %s after %s. It goes on; await it again, or cancel() it.%s"
                  .formatted(
                      job.facts().title(),
                      job.snapshot().text(),
                      Units.format(timeout),
                      monitor.whyNoNews()));
    } finally {
      wait.finish(job.snapshot().text());
    }
    return result();
  }

  private void checkWhileWaiting() {
    throwIfStuck();
    monitor.idleGpus().check(job);
  }

  private void throwIfStuck() {
    unschedulable.throwIfStuck(job);
  }

  private JobResult result() {
    return JobOutcome.read(job, logs());
  }

  @Override
  public CompletableFuture<JobResult> onExit() {
    return callbacks.future(
        new Goal<>(job.changes(), job::hasEnded, this::throwIfStuck, () -> Optional.of(result())));
  }

  @Override
  public void onStateChange(Consumer<JobState> listener) {
    callbacks.onStateChange(job, requireNonNull(listener));
  }

  @Override
  public void cancel() {
    new Cancellation(cluster, monitor).cancel(List.of(job));
  }

  @Override
  public void releaseHold() {
    if (!job.hasEnded() && job.batch().isPresent()) {
      BatchSpec batch = job.batch().get().spec();
      if (batch.isPacked()) {
        new WorkerJobs(cluster, job.batch().get()).release();
      } else {
        cluster.scheduler(batch).release(cluster.requireQueueHost(batch), job.ref());
      }
      monitor.apply(List.of(job), new JobEvent.ActedOn());
      monitor.watch(List.of(job));
    }
  }

  @Override
  public void delete() {
    if (job.facts().kind() == Kind.SWEEP) {
      throw new JobException(id(), this + " is a point of a sweep. Delete the sweep.", null);
    }
    if (!job.hasEnded()) {
      throw new JobException(id(), this + " has not ended. Cancel it and await it first.", null);
    }
    RunLoader loader = new RunLoader(cluster, monitor);
    // A key's id comes back after a delete, so the folder may be another job's by now.
    Optional<RunLoader.Run> run =
        loader
            .find(id())
            .filter(found -> found.spec().batch().equals(job.batch().map(Batch::spec)));
    if (run.isPresent()) {
      List<JobTracker> sameFolder = loader.jobs(run.get());
      loader.catchUp(sameFolder);
      if (sameFolder.stream()
          .anyMatch(other -> !other.hasEnded() && !other.schedulerId().isEmpty())) {
        throw new JobException(
            id(),
            "A job of the same script or key has not ended, and shares the folder. Await it first.",
            null);
      }
      cluster.store().remove(run.get().spec().id());
    }
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof JobHandle handle
        && job.facts().folder().equals(handle.job.facts().folder());
  }

  @Override
  public int hashCode() {
    return job.facts().folder().hashCode();
  }

  @Override
  public String toString() {
    return job.facts().title() + ": " + job.snapshot().text();
  }
}
