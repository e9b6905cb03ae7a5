package dev.berth.internal.job;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toList;

import dev.berth.Resources;
import dev.berth.internal.cluster.ClusterContext;
import dev.berth.internal.rundir.BatchSpec;
import dev.berth.internal.rundir.RunStore.Stored;
import dev.berth.internal.rundir.SpecJson;
import dev.berth.spi.JobRef;
import dev.berth.spi.Reply;
import dev.berth.spi.Scheduler;
import dev.berth.spi.SubmitOutcome;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * One call to the scheduler, for one job or one array, and what is known of its outcome.
 *
 * @param queued whether the scheduler is known to have taken it
 * @param acceptedId the id in the scheduler's reply, if that came
 */
public record Batch(BatchSpec spec, String folder, boolean queued, Optional<String> acceptedId) {
  /** Returns a batch as its folder records it. */
  public static Batch stored(ClusterContext cluster, BatchSpec spec, Stored stored) {
    if (!stored.accepted().isEmpty()
        && cluster.isOwnScheduler(spec)
        && cluster
                .scheduler()
                .readSubmitReply(cluster.hosts().any(), Reply.of(0, stored.accepted(), ""))
            instanceof SubmitOutcome.Accepted accepted) {
      return new Batch(spec, stored.folder(), true, Optional.of(accepted.schedulerId()));
    }
    return new Batch(spec, stored.folder(), !stored.adoptedId().isEmpty(), Optional.empty());
  }

  /**
   * Returns a sweep's batch as its folder records it. Another scheduler's reply cannot be read
   * here, so its batch counts as queued.
   */
  public static Batch ofSweep(ClusterContext cluster, Stored stored) {
    BatchSpec spec = SpecJson.readBatch(stored.description(), stored.folder() + "/batch.json");
    return cluster.isOwnScheduler(spec)
        ? stored(cluster, spec, stored)
        : new Batch(spec, stored.folder(), true, Optional.empty());
  }

  /** Groups the jobs that are in a batch by its folder, and keeps their order. */
  public static Map<String, List<JobTracker>> group(Stream<JobTracker> jobs) {
    return jobs.filter(job -> job.batch().isPresent())
        .collect(
            groupingBy(job -> job.batch().orElseThrow().folder(), LinkedHashMap::new, toList()));
  }

  /** Tells whether a point that is in both batches belongs to this one. */
  public boolean takesOverFrom(Batch other) {
    return spec.round() > other.spec.round();
  }

  /** Returns the event that tells the job at this index that it is in this batch. */
  public JobEvent.Submitted event(Scheduler scheduler, int index, boolean quiet) {
    // A packed point has no id until a worker starts it.
    String id = spec.isPacked() ? "" : id(scheduler, index).orElse("");
    return new JobEvent.Submitted(this, index, id, quiet);
  }

  Optional<String> id(Scheduler scheduler, int index) {
    return acceptedId.map(
        whole ->
            spec.isArray() ? scheduler.arrayJobId(whole, index) : scheduler.singleJobId(whole));
  }

  /** Returns the batch as a whole, as the scheduler knows it. */
  public JobRef ref() {
    return ref(0, acceptedId, folder, Resources.none());
  }

  JobRef ref(int index, Optional<String> id, String jobFolder, Resources resources) {
    return new JobRef(spec.jobName(), index, id, folder, jobFolder, spec.created(), resources);
  }
}
