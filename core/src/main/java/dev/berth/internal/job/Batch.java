package dev.berth.internal.job;

import dev.berth.internal.cluster.ClusterContext;
import dev.berth.internal.rundir.BatchSpec;
import dev.berth.internal.rundir.RunStore.Stored;
import dev.berth.spi.Reply;
import dev.berth.spi.Scheduler;
import dev.berth.spi.SubmitOutcome;
import java.util.Optional;

/**
 * One call to the scheduler, and what is known of its outcome.
 *
 * @param queued whether the scheduler is known to have taken it
 * @param acceptedId the id in the scheduler's reply, if that came
 */
public record Batch(BatchSpec spec, String folder, boolean queued, Optional<String> acceptedId) {
  /** Returns a batch as its folder records it. */
  public static Batch stored(ClusterContext cluster, BatchSpec spec, Stored stored) {
    if (!stored.accepted().isEmpty()
        && spec.scheduler().equals(cluster.scheduler().name())
        && cluster
                .scheduler()
                .readSubmitReply(cluster.hosts().any(), Reply.of(0, stored.accepted(), ""))
            instanceof SubmitOutcome.Accepted accepted) {
      return new Batch(spec, stored.folder(), true, Optional.of(accepted.schedulerId()));
    }
    return new Batch(spec, stored.folder(), !stored.adoptedId().isEmpty(), Optional.empty());
  }

  Optional<String> schedulerId(Scheduler scheduler, int index) {
    return acceptedId.map(
        id -> spec.isArray() ? scheduler.arrayJobId(id, index) : scheduler.singleJobId(id));
  }
}
