package dev.berth.internal.submit;

import dev.berth.ClusterException;
import dev.berth.JobException;
import dev.berth.Resources;
import dev.berth.internal.cluster.ClusterContext;
import dev.berth.internal.job.Batch;
import dev.berth.internal.job.JobFacts;
import dev.berth.internal.job.JobMonitor;
import dev.berth.internal.job.JobTracker;
import dev.berth.internal.rundir.JobShape;
import dev.berth.internal.rundir.RunSpec;
import dev.berth.internal.rundir.RunSpec.Kind;
import dev.berth.internal.submit.Submissions.Placed;
import dev.berth.spi.JobRef;
import dev.berth.spi.RecipeFiles;
import dev.berth.spi.ScriptJob;
import java.nio.file.FileSystems;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** Jobs from a user's own script or submit file, which run without Berth's wrapper. */
public final class UserScripts {
  // Slurm's own default limit on a script is the same.
  private static final int MOST_BYTES = 4 << 20;
  private static final int MOST_LINES = 100_000;

  private UserScripts() {}

  public static List<JobTracker> submit(JobMonitor monitor, Submissions submissions, Path file) {
    String text = read(file);
    String name = String.valueOf(file.getFileName()).replaceFirst("(?<=.)\\.\\w+$", "");
    RunSpec run =
        RunSpec.single(
            Kind.SCRIPT,
            name,
            Optional.empty(),
            String.valueOf(file.getFileName()),
            JobShape.plain(Resources.none()));
    Placed placed =
        submissions.place(
            run, submissions.dependencies(List.of()), plans -> plans.script(run, text));
    try {
      List<JobTracker> jobs = trackers(monitor, placed.spec(), placed.batch(), "");
      monitor.watch(jobs);
      return jobs;
    } catch (ClusterException e) {
      throw new JobException(
          run.id(),
          file
              + " is submitted as "
              + run.id()
              + ", but its jobs could not be listed. "
              + e.getMessage(),
          e);
    }
  }

  private static String read(Path file) {
    if (file.getFileSystem().equals(FileSystems.getDefault())
        && file.toFile().length() > MOST_BYTES) {
      throw tooLarge(file);
    }
    String text = RecipeFiles.readText(file);
    if (text.length() > MOST_BYTES || text.lines().count() > MOST_LINES) {
      throw tooLarge(file);
    }
    if (text.isBlank()) {
      throw new IllegalArgumentException(
          file + " is empty. Give an sbatch script or a submit file.");
    }
    return text;
  }

  private static IllegalArgumentException tooLarge(Path file) {
    return new IllegalArgumentException(
        file
            + " is too large: a script or submit file may have 4 MiB and 100,000 lines. Upload its data with cluster.files(), and read it from there.");
  }

  /** Returns the jobs in {@code listing}; if that is empty, the scheduler is asked for it, once. */
  public static List<JobTracker> trackers(
      JobMonitor monitor, RunSpec run, Batch batch, String listing) {
    List<String> lines =
        (listing.isEmpty() ? list(monitor.engine(), batch) : listing).lines().toList();
    List<JobTracker> jobs = new ArrayList<>();
    for (int line = 0; line + 2 < lines.size(); line += 3) {
      String[] head = lines.get(line).split(" ", 2);
      String id = lines.size() == 3 ? run.id() : run.id() + "." + jobs.size();
      JobTracker job =
          new JobTracker(
              monitor.engine().clock(),
              new JobFacts(
                  id,
                  run.name(),
                  Kind.SCRIPT,
                  run.shapes().get(0),
                  batch.folder() + "/points/" + jobs.size(),
                  lines.get(line + 1),
                  lines.get(line + 2),
                  batch.folder()));
      job.place(batch, Integer.parseInt(head[0]), head[1]);
      jobs.add(monitor.adopt(job));
    }
    return jobs;
  }

  private static String list(ClusterContext cluster, Batch batch) {
    JobRef whole =
        new JobRef(
            batch.spec().jobName(),
            0,
            batch.acceptedId(),
            batch.folder(),
            batch.folder(),
            batch.spec().created(),
            Resources.none());
    StringBuilder listing = new StringBuilder();
    for (ScriptJob job :
        cluster.scheduler(batch.spec()).scriptJobs(cluster.requireQueueHost(batch.spec()), whole)) {
      listing.append(
          job.index() + " " + job.schedulerId() + "\n" + job.stdout() + "\n" + job.stderr() + "\n");
    }
    cluster.store().putFile(batch.folder() + "/script-jobs", listing.toString());
    return listing.toString();
  }
}
