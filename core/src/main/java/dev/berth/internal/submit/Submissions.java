package dev.berth.internal.submit;

import dev.berth.ClusterException;
import dev.berth.ConnectionException;
import dev.berth.JobException;
import dev.berth.JobSpec;
import dev.berth.internal.cluster.ClusterContext;
import dev.berth.internal.job.JobMonitor;
import dev.berth.internal.job.JobTracker;
import dev.berth.internal.job.RunLoader;
import dev.berth.internal.rundir.RunSpec;
import dev.berth.internal.submit.Submitter.Receipt;
import dev.berth.internal.submit.Submitter.Result;
import dev.berth.internal.transport.Host;
import dev.berth.spi.RecipeFiles;
import java.nio.file.FileSystems;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** Submits runs that are a single batch, on the first host whose queue takes them. */
public record Submissions(ClusterContext cluster, JobMonitor monitor, Submitter submitter) {
  // Slurm's own default limit on a script is the same.
  private static final int MOST_SCRIPT_BYTES = 4 << 20;
  private static final int MOST_SCRIPT_LINES = 100_000;

  public JobTracker submit(JobSpec job) {
    BatchRequest request = BatchRequest.job(cluster.site(), job);
    cluster.writes().addTo(request.files());
    SubmitWarnings.about(job).forEach(text -> cluster.notice("job " + job.name(), text));
    job.command().environment().ifPresent(cluster.environments()::stageForJob);
    return submit(request);
  }

  public JobTracker submit(BatchRequest request) {
    Receipt receipt = place(request);
    RunSpec run = receipt.run();
    boolean earlier = !run.created().equals(request.run().created());
    if (earlier) {
      SubmitWarnings.aboutKey(run, request.run())
          .ifPresent(text -> cluster.notice("job " + run.name(), text));
    }
    RunLoader loader = new RunLoader(cluster, monitor);
    List<JobTracker> job = List.of(loader.job(run, receipt.batch()));
    if (earlier || receipt.batch().acceptedId().isEmpty()) {
      loader.catchUp(job);
    } else {
      monitor.watch(job);
    }
    return job.get(0);
  }

  /** Submits a user's own script or submit file, whose jobs run without Berth's wrapper. */
  public List<JobTracker> submitScript(Path file) {
    Receipt receipt =
        place(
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

  private Receipt place(BatchRequest request) {
    Dependencies after = submitter.dependencies(request.shape().after());
    boolean hasChoice = cluster.hasSeveralQueues();
    List<Host> full = new ArrayList<>();
    List<String> refusals = new ArrayList<>();
    JobException unknown = null;
    // A host that seems full is still tried last: the limit may be one on running jobs alone.
    for (Iterable<Host> hosts : List.of(after.candidateHosts(cluster), full)) {
      for (Host host : hosts) {
        if (hasChoice && !full.contains(host) && submitter.limit().room(host, 1) == 0) {
          full.add(host);
          continue;
        }
        Receipt receipt;
        try {
          receipt = submitter.submit(host, request, after);
        } catch (JobException e) {
          // The folder is shared, so the next host finds out whether this one got anywhere.
          if (!(e.getCause() instanceof ConnectionException)) {
            throw e;
          }
          unknown = e;
          continue;
        }
        unknown = null;
        if (receipt.result() == Result.QUEUED || receipt.result() == Result.WITHDRAWN) {
          return receipt;
        }
        discard(request.run());
        refusals.add(receipt.refusal(host));
        if (receipt.result() == Result.REFUSED) {
          throw new ClusterException(String.join("\n", refusals));
        }
      }
    }
    throw unknown != null
        ? unknown
        : new ClusterException(
            String.join("\n", refusals)
                + " Try again later, or when some jobs have ended; a sweep feeds the queue by itself.");
  }

  /** If the clean-up fails, the refusal is reported all the same. */
  private void discard(RunSpec run) {
    try {
      cluster.store().remove(run.id());
    } catch (ConnectionException e) {
      throw e;
    } catch (ClusterException e) {
      cluster.notice("job " + run.name(), String.valueOf(e.getMessage()));
    }
  }
}
