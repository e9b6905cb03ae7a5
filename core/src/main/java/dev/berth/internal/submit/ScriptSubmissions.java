package dev.berth.internal.submit;

import dev.berth.ClusterException;
import dev.berth.JobException;
import dev.berth.NotFoundException;
import dev.berth.Profile;
import dev.berth.internal.cluster.ClusterContext;
import dev.berth.internal.job.JobMonitor;
import dev.berth.internal.job.JobTracker;
import dev.berth.internal.job.RunLoader;
import dev.berth.internal.rundir.RunSpec;
import dev.berth.internal.rundir.RunSpec.Kind;
import dev.berth.internal.rundir.Snapshot;
import dev.berth.internal.submit.Submitter.Receipt;
import dev.berth.internal.text.Words;
import dev.berth.internal.transport.PathTemplate;
import dev.berth.spi.RecipeFiles;
import dev.berth.spi.Site;
import java.nio.file.FileSystems;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;

/** Submits users' own scripts and submit files, whose jobs run without Berth's wrapper. */
public record ScriptSubmissions(
    ClusterContext cluster, JobMonitor monitor, Submissions submissions) {
  // Slurm's own default limit on a script is the same.
  private static final int MOST_SCRIPT_BYTES = 4 << 20;
  private static final int MOST_SCRIPT_LINES = 100_000;

  /** Submits a file as from {@code folder}, or else from where a login starts. */
  public List<JobTracker> submit(Path file, Optional<String> folder) {
    String name = String.valueOf(file.getFileName());
    Receipt receipt =
        submissions.place(
            BatchRequest.script(cluster.site(), name, readScript(file), folder.map(this::code)));
    try {
      List<JobTracker> jobs =
          new RunLoader(cluster, monitor).scriptJobs(receipt.run(), receipt.batch(), "");
      jobs.forEach(JobTracker::reportAsNew);
      monitor.watch(jobs);
      return jobs;
    } catch (ClusterException e) {
      String id = receipt.run().id();
      throw new JobException(
          id,
          "%s is submitted as %s, but its jobs could not be listed. %s"
              .formatted(file, id, e.getMessage()),
          e);
    }
  }

  private Snapshot code(String folder) {
    String path = cluster.site().expand(Words.argument("The folder", folder));
    if (!cluster.files().exists(path + "/.")) {
      throw new NotFoundException(
          "There is no folder %s on %s to submit the script in. Give a path on the cluster, such as files().sync(project).remotePath()."
              .formatted(path, cluster.site().name()));
    }
    return new Snapshot(path, Optional.empty(), false);
  }

  /**
   * Returns the site as a run's plan must see it: a script's relative paths start in its folder.
   */
  static Site site(Site site, RunSpec run) {
    return run.kind() == Kind.SCRIPT && run.code().isPresent()
        ? new InFolder(site, run.code().get().remotePath())
        : site;
  }

  private record InFolder(Site site, String folder) implements Site {
    @Override
    public Profile profile() {
      return site.profile();
    }

    @Override
    public String user() {
      return site.user();
    }

    @Override
    public String workDir() {
      return site.workDir();
    }

    @Override
    public String machine() {
      return site.machine();
    }

    @Override
    public boolean hasScheduler() {
      return site.hasScheduler();
    }

    @Override
    public String expand(String path) {
      if (!PathTemplate.isRelative(path)) {
        return site.expand(path);
      }
      return path.equals(".") ? folder : folder + "/" + path;
    }
  }

  private static String readScript(Path file) {
    boolean tooLarge =
        file.getFileSystem().equals(FileSystems.getDefault())
            && file.toFile().length() > MOST_SCRIPT_BYTES;
    String text = tooLarge ? "" : RecipeFiles.readText(file);
    if (tooLarge || text.length() > MOST_SCRIPT_BYTES || text.lines().count() > MOST_SCRIPT_LINES) {
      throw new IllegalArgumentException(
          file
              + " is too large: a script or submit file may have 4 MiB and 100,000 lines. Upload its data with cluster.files(), and read it from there.");
    }
    if (text.isBlank()) {
      throw new IllegalArgumentException(
          file + " is empty. Give an sbatch script or a submit file.");
    }
    return text;
  }
}
