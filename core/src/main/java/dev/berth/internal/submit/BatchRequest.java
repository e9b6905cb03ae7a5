package dev.berth.internal.submit;

import dev.berth.JobSpec;
import dev.berth.Resources;
import dev.berth.internal.rundir.BatchSpec;
import dev.berth.internal.rundir.JobShape;
import dev.berth.internal.rundir.RunFiles;
import dev.berth.internal.rundir.RunIds;
import dev.berth.internal.rundir.RunSpec;
import dev.berth.internal.rundir.RunSpec.Kind;
import dev.berth.internal.rundir.RunStore;
import dev.berth.internal.rundir.Snapshot;
import dev.berth.internal.rundir.SpecJson;
import dev.berth.internal.rundir.SyncedCode;
import dev.berth.internal.rundir.Workers;
import dev.berth.spi.Dependency;
import dev.berth.spi.Scheduler;
import dev.berth.spi.Site;
import dev.berth.spi.Submission;
import dev.berth.spi.SubmitPlan;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;

/**
 * What one call to the scheduler is to submit: a job, a user's own script, or some points of a
 * sweep. It does no I/O, and is the same for every host.
 *
 * @param folder where the call and its reply are recorded
 * @param files what goes in that folder besides the scheduler's files
 * @param points the names of a sweep's jobs
 * @param maxParallel how many of these may run at once; empty if all may
 * @param changeFolder where their commands are, if they are retries with a change
 * @param workers the jobs that run the points of a packed sweep. Then {@code shape} is theirs.
 */
public record BatchRequest(
    RunSpec run,
    JobShape shape,
    String folder,
    RunFiles files,
    Optional<String> userScript,
    List<String> points,
    OptionalInt maxParallel,
    Optional<String> changeFolder,
    Optional<Workers> workers) {
  public static BatchRequest job(Site site, JobSpec job, SyncedCode code) {
    return job(site, job, code, Optional.empty());
  }

  /** {@code retryOf} is the id of the job whose checkpoint this one starts with. */
  static BatchRequest job(Site site, JobSpec job, SyncedCode code, Optional<String> retryOf) {
    JobShape shape = JobShape.of(site, job, job.name());
    RunSpec run =
        RunSpec.single(
            Kind.JOB, job.name(), job.key(), job.command().toString(), code.project(), shape);
    String folder = RunStore.folder(site, run.id());
    RunFiles files = new RunFiles().addCommand(site, job, code, folder, retryOf);
    return single(site, run, files.addWrapper(run), Optional.empty());
  }

  static BatchRequest script(Site site, String fileName, String text, Optional<Snapshot> folder) {
    String name = fileName.replaceFirst("(?<=.)\\.\\w+$", "");
    JobShape shape = JobShape.plain(Resources.none());
    RunSpec run = RunSpec.single(Kind.SCRIPT, name, Optional.empty(), fileName, folder, shape);
    return single(site, run, new RunFiles(), Optional.of(text));
  }

  /** Returns the request for a run that is one batch. */
  public static BatchRequest single(
      Site site, RunSpec run, RunFiles files, Optional<String> userScript) {
    String folder = RunStore.folder(site, run.id());
    return new BatchRequest(
        run,
        run.shapes().get(0),
        folder,
        files,
        userScript,
        List.of(),
        OptionalInt.empty(),
        Optional.empty(),
        Optional.empty());
  }

  /** Returns the request for the sweep's batch with this number. The points share a shape. */
  public static BatchRequest array(
      Site site, RunSpec sweep, int number, List<String> points, OptionalInt maxParallel) {
    String folder = RunStore.folder(site, sweep.id()) + "/batches/" + number;
    JobShape shape = sweep.shapes().get(sweep.shapeIndex(points.get(0)));
    return new BatchRequest(
        sweep,
        shape,
        folder,
        new RunFiles(),
        Optional.empty(),
        points,
        maxParallel,
        Optional.empty(),
        Optional.empty());
  }

  /** Like {@link #array}, for workers that share points of any shapes. */
  public static BatchRequest packed(
      Site site,
      RunSpec sweep,
      int number,
      Workers workers,
      List<WorkerFiles.Group> groups,
      OptionalInt maxParallel) {
    String runFolder = RunStore.folder(site, sweep.id());
    return new BatchRequest(
        sweep,
        WorkerFiles.shape(workers, groups.get(0).shape()),
        runFolder + "/batches/" + number,
        WorkerFiles.of(runFolder, workers, groups, maxParallel),
        Optional.empty(),
        groups.stream().flatMap(group -> group.points().stream()).toList(),
        maxParallel,
        Optional.empty(),
        Optional.of(workers));
  }

  /** Returns this for a sweep's retries that run the change in a folder. */
  public BatchRequest changed(JobShape newShape, String change) {
    return new BatchRequest(
        run,
        newShape,
        folder,
        files,
        userScript,
        points,
        maxParallel,
        Optional.of(change),
        workers);
  }

  /** Returns the name of the file that records the call. */
  String description() {
    return points.isEmpty() ? "spec.json" : "batch.json";
  }

  /** Reads that file, which may be an earlier client's, and returns the run with its batch. */
  RunSpec read(String text) {
    String path = folder + "/" + description();
    return points.isEmpty()
        ? SpecJson.readRun(text, path)
        : run.with(SpecJson.readBatch(text, path));
  }

  BatchSpec newBatch(Scheduler scheduler, Site site, String hostName) {
    String name = RunIds.jobName(run.name(), run.id());
    return new BatchSpec(
        name,
        scheduler.name(),
        hostName,
        site.machine(),
        Instant.now(),
        points,
        maxParallel,
        workers);
  }

  /** Returns all the files of the folder, as they would be with no job to wait for. */
  public RunFiles preview(Scheduler scheduler, Site site) {
    return allFiles(scheduler, site, newBatch(scheduler, site, site.machine()), Dependencies.NONE);
  }

  RunFiles allFiles(Scheduler scheduler, Site site, BatchSpec batch, Dependencies after) {
    SubmitPlan plan =
        userScript.isPresent()
            ? scheduler.planScript(site, batch.jobName(), folder, userScript.get(), run.command())
            : plan(scheduler, site, submission(scheduler, site, batch, after), after.groups());
    RunFiles all = new RunFiles();
    plan.files().forEach(all::add);
    return all.add("submit.sh", plan.command().stripTrailing() + "\n")
        .addAll(files)
        .add(
            description(),
            points.isEmpty() ? SpecJson.write(run.with(batch)) : SpecJson.write(batch));
  }

  private static SubmitPlan plan(
      Scheduler scheduler, Site site, Submission submission, List<Dependency> after) {
    return after.isEmpty()
        ? scheduler.plan(site, submission)
        : scheduler.planAfter(site, submission, after);
  }

  private Submission submission(
      Scheduler scheduler, Site site, BatchSpec batch, Dependencies after) {
    String start =
        batch.isPacked()
            ? WorkerFiles.start(folder, batch.jobName())
            : WrapperSettings.script(
                scheduler, RunStore.folder(site, run.id()), shape, points, changeFolder);
    return new Submission(
        batch.jobName(),
        folder,
        shape.resources(),
        batch.isArray() ? OptionalInt.of(batch.jobs()) : OptionalInt.empty(),
        batch.isPacked() ? OptionalInt.empty() : maxParallel,
        run.kind() == Kind.ALLOCATION,
        shape.resume(),
        shape.mail(),
        after.groups().stream()
            .filter(Dependency::mustSucceed)
            .flatMap(jobs -> jobs.jobs().stream())
            .toList(),
        after.checks() + start);
  }
}
