package dev.berth.internal.submit;

import dev.berth.JobSpec;
import dev.berth.internal.rundir.BatchSpec;
import dev.berth.internal.rundir.JobShape;
import dev.berth.internal.rundir.RunFiles;
import dev.berth.internal.rundir.RunIds;
import dev.berth.internal.rundir.RunSpec;
import dev.berth.internal.rundir.RunSpec.Kind;
import dev.berth.internal.rundir.RunStore;
import dev.berth.internal.rundir.SpecJson;
import dev.berth.internal.util.Deadline;
import dev.berth.spi.JobRef;
import dev.berth.spi.Scheduler;
import dev.berth.spi.Sh;
import dev.berth.spi.Site;
import dev.berth.spi.Submission;
import dev.berth.spi.SubmitPlan;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;

/** Writes the files of a submission, without I/O. */
public record WrapperSettings(Scheduler scheduler, Site site, String hostName) {
  private static final Duration TIME_TO_REQUEUE = Duration.ofSeconds(20);

  /** A run that is ready to be placed on a host. */
  public record Draft(RunSpec spec, RunFiles files) {}

  public static Draft draft(Site site, JobSpec job) {
    RunSpec spec =
        RunSpec.single(
            Kind.JOB,
            job.name(),
            job.key(),
            job.command().toString(),
            JobShape.of(site, job, job.name()));
    String folder = RunStore.folder(site, spec.id());
    return new Draft(spec, new RunFiles().addCommand(site, job, folder).addWrapper(spec));
  }

  public BatchSpec newBatch(RunSpec run, List<String> points, OptionalInt maxParallel) {
    return new BatchSpec(
        RunIds.jobName(run.name(), run.id()),
        scheduler.name(),
        hostName,
        site.machine(),
        Instant.now(),
        points,
        maxParallel);
  }

  /** Returns all the files of a run that is one job. */
  public RunFiles single(Draft draft, List<JobRef> after) {
    RunSpec run = draft.spec;
    BatchSpec batch = newBatch(run, List.of(), OptionalInt.empty());
    return submission(run, run.shapes().get(0), batch, RunStore.folder(site, run.id()), after)
        .addAll(draft.files)
        .add("spec.json", SpecJson.write(run.with(batch)));
  }

  /** Returns the files of a run that is the user's own script. */
  RunFiles script(RunSpec run, String text) {
    BatchSpec batch = newBatch(run, List.of(), OptionalInt.empty());
    String folder = RunStore.folder(site, run.id());
    return files(scheduler.planScript(site, batch.jobName(), folder, text, run.command()))
        .add("spec.json", SpecJson.write(run.with(batch)));
  }

  /** Returns the scheduler's files for one call. */
  public RunFiles submission(
      RunSpec run, JobShape shape, BatchSpec batch, String folder, List<JobRef> after) {
    return files(
        scheduler.plan(
            site,
            new Submission(
                batch.jobName(),
                folder,
                shape.resources(),
                batch.isArray() ? OptionalInt.of(batch.points().size()) : OptionalInt.empty(),
                batch.maxParallel(),
                run.kind() == Kind.ALLOCATION,
                shape.resume(),
                shape.mail(),
                after,
                body(run, shape, batch.points()))));
  }

  private static RunFiles files(SubmitPlan plan) {
    RunFiles files = new RunFiles();
    plan.files().forEach(files::add);
    return files.add("submit.sh", plan.command().stripTrailing() + "\n");
  }

  private String body(RunSpec run, JobShape shape, List<String> points) {
    StringBuilder body = new StringBuilder();
    body.append("export BERTH_GPUS=${berth_gpus:-" + shape.resources().gpus() + "}");
    body.append(" BERTH_NODES=${berth_nodes:-" + shape.resources().nodes() + "}");
    body.append(" BERTH_TASKS=${berth_tasks:-1}\n");
    body.append("export BERTH_STEPS=${berth_steps-} BERTH_STEP_PROGRAM=${berth_step_program-}");
    body.append(shape.resume().isPresent() ? " BERTH_RESUMABLE=1\n" : "\n");
    body.append("berth_run=" + Sh.quote(RunStore.folder(site, run.id())) + "\n");
    if (!points.isEmpty()) {
      body.append("berth_points=(" + words(points) + ")\n");
    }
    shape.logPrefix().ifPresent(prefix -> body.append("berth_logs=" + Sh.quote(prefix) + "\n"));
    body.append(
        "berth_limit=" + shape.resources().time().map(WrapperSettings::seconds).orElse(0L) + "\n");
    body.append("berth_attempts=" + shape.maxAttempts() + timers(shape) + "\n");
    return body.append(". \"$berth_run/wrapper.sh\"\n").toString();
  }

  /** Returns the settings, in seconds from the start, of the wrapper's own timers. */
  private String timers(JobShape shape) {
    Optional<Duration> limit = shape.resources().time();
    boolean enforced = limit.isPresent() && scheduler.enforces(limit.get());
    if (shape.resume().isEmpty()) {
      return " berth_grace=5"
          + (limit.isEmpty() || enforced ? "" : " berth_stop_after=" + seconds(limit.get()));
    }
    Submission.Resume resume = shape.resume().get();
    // The job must be back in the queue before the scheduler ends it for good.
    Duration margin = Deadline.shorter(TIME_TO_REQUEUE, resume.ahead().dividedBy(4));
    String timers =
        " berth_signal="
            + resume.signal()
            + " berth_ahead="
            + seconds(resume.ahead())
            + " berth_grace="
            + seconds(resume.ahead().minus(margin));
    if (limit.isEmpty()) {
      return timers;
    }
    return timers
        + " berth_warn_after="
        + seconds(limit.get().minus(resume.ahead()))
        + " berth_stop_after="
        + seconds(enforced ? limit.get().minus(margin) : limit.get());
  }

  private static long seconds(Duration time) {
    return Math.max(1, time.toSeconds());
  }

  /** Returns the folders as bash words, with a plain sequence as {@code {0..999}}. */
  private static String words(List<String> points) {
    String first = points.get(0);
    for (int i = 0; i < points.size(); i++) {
      if (first.contains(".")
          || !points.get(i).equals(Integer.toString(Integer.parseInt(first) + i))) {
        return String.join(" ", points);
      }
    }
    return "{" + first + ".." + points.get(points.size() - 1) + "}";
  }
}
