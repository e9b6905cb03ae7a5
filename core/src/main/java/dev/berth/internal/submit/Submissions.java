package dev.berth.internal.submit;

import dev.berth.ClusterException;
import dev.berth.ConnectionException;
import dev.berth.JobException;
import dev.berth.JobSpec;
import dev.berth.RefusedException;
import dev.berth.internal.cluster.ClusterContext;
import dev.berth.internal.job.JobMonitor;
import dev.berth.internal.job.JobTracker;
import dev.berth.internal.job.RunLoader;
import dev.berth.internal.rundir.RunSpec;
import dev.berth.internal.rundir.SubmittedFiles;
import dev.berth.internal.rundir.SyncedCode;
import dev.berth.internal.submit.Submitter.Receipt;
import dev.berth.internal.submit.Submitter.Result;
import dev.berth.internal.transport.Host;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** Submits runs that are a single batch, on the first host whose queue takes them. */
public record Submissions(ClusterContext cluster, JobMonitor monitor, Submitter submitter) {
  public JobTracker submit(JobSpec job) {
    return submit(job, cluster.projects().sync(job.command()), Optional.empty());
  }

  /** Submits a job whose code is on the cluster, with the checkpoint of the job {@code oldId}. */
  public JobTracker retry(String oldId, JobSpec job, SyncedCode code) {
    return submit(job, code, Optional.of(oldId));
  }

  private JobTracker submit(JobSpec job, SyncedCode code, Optional<String> retryOf) {
    BatchRequest request = BatchRequest.job(cluster.site(), job, code, retryOf);
    cluster.writes().addTo(request.files());
    SubmitWarnings.about(job).forEach(text -> cluster.notice("job " + job.name(), text));
    cluster.environments().stageForJob(code.applyTo(job.command()));
    SubmittedFiles submitted = new SubmittedFiles();
    submitted.add(0, job, code);
    request.files().addAll(submitted.finish(new StoredEnvironments(cluster)::entry));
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
    if (!earlier) {
      job.get(0).reportAsNew();
    }
    if (earlier || receipt.batch().acceptedId().isEmpty()) {
      loader.catchUp(job);
    } else {
      monitor.watch(job);
    }
    return job.get(0);
  }

  Receipt place(BatchRequest request) {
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
          throw new RefusedException(String.join("\n", refusals));
        }
      }
    }
    throw unknown != null
        ? unknown
        : new RefusedException(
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
