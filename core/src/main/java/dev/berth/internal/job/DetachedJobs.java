package dev.berth.internal.job;

import dev.berth.internal.cluster.ClusterContext;
import dev.berth.internal.job.JobEvent.Update;
import dev.berth.internal.rundir.Markers;
import dev.berth.internal.util.Waits;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/**
 * Jobs that are looked at once. Their states are decided as those of watched jobs are, but no
 * watcher or listener knows them, so they go when the caller drops them.
 */
public final class DetachedJobs extends TrackedJobs {
  private final Set<JobTracker> listed = ConcurrentHashMap.newKeySet();

  public DetachedJobs(ClusterContext cluster) {
    super(cluster);
  }

  /** Returns a job in the state that these markers give. */
  public JobTracker add(JobFacts facts, Optional<JobEvent.Submitted> submitted, Markers markers) {
    JobTracker job = new JobTracker(cluster.clock(), facts, Optional.empty());
    List<Update> updates = new ArrayList<>();
    submitted.ifPresent(event -> updates.add(new Update(job, event)));
    updates.add(new Update(job, new JobEvent.MarkersRead(markers, cluster.clock().now())));
    apply(updates);
    return job.hasEnded() ? job : track(job);
  }

  /**
   * Asks each queue once about its jobs that have not ended, and records the endings that this
   * shows. A queue that does not answer leaves its jobs as they are.
   */
  public void askScheduler() {
    new QueueQuery(cluster, this, () -> {}, new ConfiguredJobLimit(cluster)).run();
    // The query takes any failure for "no news", and these two are the caller's to hear of.
    cluster.checkOpen();
    if (Thread.currentThread().isInterrupted()) {
      throw Waits.interrupted(new InterruptedException());
    }
  }

  /** Tells whether the job has ended, is in no queue yet, or was listed as live when asked. */
  public boolean isConfirmed(JobTracker job) {
    return job.hasEnded() || job.batch().isEmpty() || listed.contains(job);
  }

  @Override
  void apply(List<Update> updates) {
    updates.stream()
        .filter(update -> update.event() instanceof JobEvent.InQueue)
        .forEach(update -> listed.add(update.job()));
    super.apply(updates);
  }

  @Override
  void needsNews(JobTracker job) {}

  @Override
  void noteEnding(JobTracker job) {}
}
