package dev.berth.internal.submit;

import dev.berth.ClusterException;
import dev.berth.JobException;
import dev.berth.internal.cluster.ClusterContext;
import dev.berth.internal.job.JobMonitor;
import dev.berth.internal.job.JobTracker;
import dev.berth.internal.job.RunLoader;
import dev.berth.internal.submit.Submitter.Receipt;
import dev.berth.spi.RecipeFiles;
import java.nio.file.FileSystems;
import java.nio.file.Path;
import java.util.List;

/** Submits users' own scripts and submit files, whose jobs run without Berth's wrapper. */
public record ScriptSubmissions(
    ClusterContext cluster, JobMonitor monitor, Submissions submissions) {
  // Slurm's own default limit on a script is the same.
  private static final int MOST_SCRIPT_BYTES = 4 << 20;
  private static final int MOST_SCRIPT_LINES = 100_000;

  public List<JobTracker> submit(Path file) {
    Receipt receipt =
        submissions.place(
            BatchRequest.script(
                cluster.site(), String.valueOf(file.getFileName()), readScript(file)));
    try {
      List<JobTracker> jobs =
          new RunLoader(cluster, monitor).scriptJobs(receipt.run(), receipt.batch(), "");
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
