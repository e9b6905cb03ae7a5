package dev.berth.internal.job;

import static java.util.Objects.requireNonNull;

import dev.berth.Attempt;
import dev.berth.Job;
import dev.berth.JobException;
import dev.berth.JobResult;
import dev.berth.JobState;
import dev.berth.Usage;
import dev.berth.internal.cluster.ClusterContext;
import dev.berth.internal.output.LiveOutput;
import dev.berth.internal.output.LogSource;
import dev.berth.internal.rundir.BatchSpec;
import dev.berth.internal.rundir.RunSpec.Kind;
import dev.berth.internal.util.Deadline;
import dev.berth.internal.util.Reporter;
import dev.berth.spi.Units;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The user's side of a job. */
public final class JobHandle extends LiveOutput implements Job {
  private static final Logger LOG = LoggerFactory.getLogger(JobHandle.class);

  private final JobMonitor monitor;
  private final JobTracker job;

  public JobHandle(JobMonitor monitor, JobTracker job) {
    this.monitor = monitor;
    this.job = job;
  }

  @Override
  public String id() {
    return job.facts().id();
  }

  @Override
  public String name() {
    return job.facts().name();
  }

  @Override
  public boolean isAllocation() {
    return job.facts().kind() == Kind.ALLOCATION;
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
    return job.attempts();
  }

  @Override
  public String explain() {
    if (!job.state().isFinal()) {
      monitor.refresh(List.of(job));
    }
    return JobExplainer.explain(monitor.engine(), job).text();
  }

  @Override
  public Usage usage() {
    return JobUsage.of(monitor.engine(), job);
  }

  @Override
  public String outputDirectory() {
    return job.facts().outputFolder();
  }

  @Override
  protected LogSource source() {
    return new JobLogs(monitor, job, this::refuseIfStuck);
  }

  @Override
  public JobResult await() {
    return await(Deadline.FOREVER);
  }

  @Override
  public JobResult await(Duration timeout) {
    Reporter reporter = monitor.engine().reporter();
    String subject = "job " + (name().equals("job") ? id() : name());
    AtomicReference<String> shown = new AtomicReference<>("");
    try {
      monitor.await(
          job.changes(),
          () -> job.state().isFinal(),
          () -> {
            refuseIfStuck();
            String now = standing();
            if (!now.equals(shown.getAndSet(now))) {
              reporter.status(subject, now);
            }
          },
          timeout,
          () ->
              "%s is still %s after %s. It goes on; await it again, or cancel() it.%s"
                  .formatted(
                      JobExplainer.title(job.facts()),
                      standing(),
                      Units.format(timeout),
                      monitor.whyNoNews().map(why -> " " + why).orElse("")));
    } finally {
      if (!"".equals(shown.get())) {
        reporter.done(subject, standing());
      }
    }
    return result();
  }

  private void refuseIfStuck() {
    if (job.state().isFinal()) {
      return;
    }
    Optional<String> unsubmitted = job.whyNotSubmitted();
    if (unsubmitted.isPresent()) {
      throw new JobException(
          id(),
          JobExplainer.title(job.facts()) + " cannot be submitted. " + unsubmitted.get(),
          null);
    }
    ClusterContext cluster = monitor.engine();
    Optional<BatchSpec> beyondReach =
        job.batch()
            .map(Batch::spec)
            .filter(batch -> job.isUnsettled() && cluster.cannotHearOf(batch));
    if (beyondReach.isPresent()) {
      throw new JobException(
          id(),
          JobExplainer.title(job.facts())
              + " was stopped, and only its scheduler knows why. "
              + cluster.outOfReach(beyondReach.get()),
          null);
    }
    Optional<String> hopeless = monitor.prospects().whyHopeless(job);
    if (hopeless.isPresent()) {
      throw new JobException(
          id(),
          "%s cannot start. %s It stays in the queue until you cancel() it."
              .formatted(JobExplainer.title(job.facts()), hopeless.get()),
          null);
    }
    if (job.isStuck()) {
      throw new JobException(
          id(),
          JobExplainer.title(job.facts())
              + " cannot start: "
              + job.reason()
              + (job.state() == JobState.HELD
                  ? ". It stays in the queue: mend that and call releaseHold(), or cancel() it."
                  : ". It stays in the queue until you cancel() it; explain() says more."),
          null);
    }
  }

  private JobResult result() {
    return JobOutcome.read(job, new JobLogs(monitor, job, () -> {}));
  }

  @Override
  public CompletableFuture<JobResult> onExit() {
    CompletableFuture<Boolean> ended = new CompletableFuture<>();
    job.observe(
        () -> {
          if (job.state().isFinal()) {
            ended.complete(true);
          }
        });
    return monitor.results().after(ended, this::refuseIfStuck, this::result);
  }

  @Override
  public void onStateChange(Consumer<JobState> listener) {
    requireNonNull(listener);
    AtomicReference<@Nullable JobState> told = new AtomicReference<>();
    job.observe(
        () -> {
          JobState now = job.state();
          if (told.getAndSet(now) != now) {
            monitor.listeners().execute(() -> tell(listener, now));
          }
        });
  }

  private void tell(Consumer<JobState> listener, JobState state) {
    try {
      listener.accept(state);
    } catch (RuntimeException e) {
      LOG.warn("A state listener of {} failed", id(), e);
    }
  }

  @Override
  public void cancel() {
    Cancellation.cancel(monitor, List.of(job));
  }

  @Override
  public void releaseHold() {
    if (!job.state().isFinal() && job.batch().isPresent()) {
      ClusterContext cluster = monitor.engine();
      cluster
          .scheduler(job)
          .release(cluster.requireQueueHost(job.batch().get().spec()), job.ref().orElseThrow());
      job.forgetHearsay();
      monitor.review(List.of(job));
      monitor.askSoon();
    }
  }

  @Override
  public void delete() {
    if (job.facts().kind() == Kind.SWEEP) {
      throw new JobException(id(), this + " is a point of a sweep. Delete the sweep.", null);
    }
    if (!job.state().isFinal()) {
      throw new JobException(id(), this + " has not ended. Cancel it and await it first.", null);
    }
    // A key's id comes back after a delete, so the folder may be another job's by now.
    RunLoader.find(monitor.engine(), id())
        .filter(run -> run.spec().batch().equals(job.batch().map(Batch::spec)))
        .ifPresent(this::delete);
  }

  private void delete(RunLoader.Run run) {
    List<JobTracker> sharers = RunLoader.jobs(monitor, run);
    RunLoader.catchUp(monitor, sharers);
    if (sharers.stream()
        .anyMatch(other -> !other.state().isFinal() && !other.schedulerId().isEmpty())) {
      throw new JobException(
          id(),
          "A job of the same script or key has not ended, and shares the folder. Await it first.",
          null);
    }
    monitor.engine().store().remove(run.spec().id());
  }

  private String standing() {
    synchronized (job) {
      return job.state() + (job.reason().isEmpty() ? "" : " (" + job.reason() + ")");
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
    return JobExplainer.title(job.facts()) + ": " + standing();
  }
}
