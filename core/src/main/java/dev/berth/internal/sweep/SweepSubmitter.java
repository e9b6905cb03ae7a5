package dev.berth.internal.sweep;

import dev.berth.ClusterException;
import dev.berth.JobState;
import dev.berth.internal.cluster.ClusterContext;
import dev.berth.internal.job.Batch;
import dev.berth.internal.job.JobMonitor;
import dev.berth.internal.job.JobTracker;
import dev.berth.internal.rundir.BatchSpec;
import dev.berth.internal.rundir.JobShape;
import dev.berth.internal.rundir.Markers.Ending;
import dev.berth.internal.rundir.RunFiles;
import dev.berth.internal.rundir.RunSpec;
import dev.berth.internal.rundir.SpecJson;
import dev.berth.internal.submit.Dependencies;
import dev.berth.internal.submit.Submissions;
import dev.berth.internal.submit.Submitter;
import dev.berth.internal.submit.Submitter.Receipt;
import dev.berth.internal.submit.Submitter.Rejection;
import dev.berth.internal.sweep.SweepFeeder.Occasion;
import dev.berth.internal.transport.Host;
import java.time.Instant;
import java.util.List;
import java.util.OptionalInt;

/** Makes one of a sweep's calls to the scheduler, and enters its outcome in the ledger. */
final class SweepSubmitter {
  private final JobMonitor monitor;
  private final ClusterContext cluster;
  private final Submissions submissions;
  private final SweepState ledger;
  private final RunSpec spec;

  SweepSubmitter(JobMonitor monitor, Submissions submissions, SweepState ledger) {
    this.monitor = monitor;
    this.cluster = monitor.engine();
    this.submissions = submissions;
    this.ledger = ledger;
    this.spec = ledger.spec();
  }

  /** Once a point has started, its dependencies are known to be met, and may have been pruned. */
  Dependencies dependencies(JobShape shape) {
    boolean met =
        shape.after().isEmpty()
            || ledger.all().stream()
                .anyMatch(
                    job ->
                        !job.markers().attempts().isEmpty()
                            && job.facts().shape().after().equals(shape.after()));
    return submissions.dependencies(met ? List.of() : shape.after());
  }

  /** Settles the next batch, which is the one in its folder if another client came first. */
  Receipt send(Host host, BatchSpec batch, RunFiles files, Occasion occasion) {
    String folder = ledger.folder() + "/batches/" + ledger.nextBatch();
    Receipt receipt =
        submissions
            .submitter()
            .submit(
                host,
                new Submitter.Request(
                    spec.id(),
                    folder,
                    files,
                    "batch.json",
                    text -> SpecJson.readBatch(text, folder + "/batch.json"),
                    shape(batch).logPrefix()));
    if (receipt.rejection().isEmpty()) {
      queued(host, receipt.batch(), occasion);
      return receipt;
    }
    Rejection rejection = receipt.rejection().get();
    if (!rejection.withdrawn()) {
      String refusal = Submissions.refusal(cluster, spec, host, rejection);
      if (!rejection.forLackOfRoom()) {
        refused(shape(receipt.batch().spec()), refusal, occasion);
      }
      cluster.store().putFile(folder + "/withdrawn", refusal + "\n");
    }
    ledger.passOver();
    return receipt;
  }

  private void queued(Host host, Batch batch, Occasion occasion) {
    List<JobTracker> jobs = ledger.enter(batch, occasion == Occasion.BACKGROUND);
    submissions.room().took(host, batch.spec().jobName(), jobs.size());
    // The jobs were watched before the call, so there are no markers to catch up on.
    monitor.watch(List.of());
    // One that was cancelled during the call would wait for its turn only to leave.
    List<String> cancelled =
        jobs.stream()
            .filter(job -> job.state().isFinal() && job.markers().attempts().isEmpty())
            .flatMap(job -> job.ref().orElseThrow().schedulerId().stream())
            .toList();
    if (!cancelled.isEmpty()) {
      cluster.scheduler(batch.spec()).cancel(cluster.requireQueueHost(batch.spec()), cancelled);
    }
  }

  /** The scheduler would refuse every other point of the shape too, so it is not asked again. */
  private void refused(JobShape shape, String refusal, Occasion occasion) {
    if (occasion == Occasion.SUBMIT && !ledger.hasQueued()) {
      throw new ClusterException(refusal);
    }
    endWaiting(
        shape, new Ending(JobState.FAILED, OptionalInt.empty(), Instant.now(), List.of(), refusal));
    cluster.reporter().notice("sweep " + spec.name(), "some points have failed. " + refusal);
  }

  /** Ends the jobs of this shape that the scheduler does not have. */
  void endWaiting(JobShape shape, Ending ending) {
    monitor.conclude(
        ledger.waiting().stream().filter(job -> job.facts().shape().equals(shape)).toList(),
        ending);
  }

  private JobShape shape(BatchSpec batch) {
    return ledger.members(batch).get(0).facts().shape();
  }
}
