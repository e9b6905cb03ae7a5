package dev.berth.internal.submit;

import dev.berth.ClusterException;
import dev.berth.JobState;
import dev.berth.internal.cluster.ClusterContext;
import dev.berth.internal.cluster.QueueAddress;
import dev.berth.internal.job.JobMonitor;
import dev.berth.internal.job.JobTracker;
import dev.berth.internal.rundir.BatchSpec;
import dev.berth.internal.rundir.Markers.Ending;
import dev.berth.internal.rundir.RunSpec.Kind;
import dev.berth.internal.transport.Host;
import dev.berth.spi.JobRef;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;

/**
 * The jobs that must succeed before another starts. Those that have ended are settled here, since
 * the scheduler may have forgotten them.
 *
 * @param waiting those that have not ended
 * @param failure the ending of a job that depends on these, if one has failed already
 */
public record Dependencies(List<JobTracker> waiting, Optional<Ending> failure) {
  static Dependencies of(JobMonitor monitor, List<JobTracker> jobs) {
    monitor.refresh(jobs.stream().filter(job -> !job.state().isFinal()).toList());
    List<JobTracker> waiting = jobs.stream().filter(job -> !job.state().isFinal()).toList();
    Optional<Ending> failure =
        jobs.stream()
            .filter(job -> job.state().isFinal() && job.state() != JobState.SUCCEEDED)
            .map(job -> "its dependency " + job.facts().id() + " ended as " + job.state())
            .map(
                why ->
                    new Ending(
                        JobState.CANCELLED, OptionalInt.empty(), Instant.now(), List.of(), why))
            .findFirst();
    if (failure.isPresent()) {
      return new Dependencies(List.of(), failure);
    }
    if (waiting.stream().anyMatch(job -> job.schedulerId().isEmpty())) {
      monitor.awaitQuery();
    }
    for (JobTracker job : waiting) {
      if (job.schedulerId().isEmpty()) {
        throw new ClusterException(
            "Nothing can wait for "
                + job.facts().id()
                + " yet, since the scheduler does not have it. Submit once it has a schedulerId().");
      }
    }
    return new Dependencies(waiting, Optional.empty());
  }

  public List<JobRef> refs() {
    return waiting.stream().flatMap(job -> job.ref().stream()).toList();
  }

  /** Returns the host whose queue a job must join in order to wait for these, if there is one. */
  Optional<Host> host(ClusterContext cluster) {
    List<Host> hosts =
        waiting.stream()
            .filter(job -> !isSeenFromEveryHost(cluster, job))
            .map(job -> hostOf(cluster, job.batch().orElseThrow().spec()))
            .distinct()
            .toList();
    if (hosts.size() > 1) {
      throw new ClusterException(
          "These dependencies are in the queues of different hosts, and one job cannot wait for"
              + " both. Await one of them first.");
    }
    return hosts.stream().findFirst();
  }

  private static Host hostOf(ClusterContext cluster, BatchSpec batch) {
    Host host = cluster.requireQueueHost(batch);
    if (!cluster.isInQueueOf(host, batch)) {
      throw new ClusterException(
          "%s is in the queue %s, and new jobs go to %s, where none can wait for it. Await it first."
              .formatted(batch.jobName(), QueueAddress.queueName(batch), cluster.queueName(host)));
    }
    return host;
  }

  private static boolean isSeenFromEveryHost(ClusterContext cluster, JobTracker job) {
    return cluster.scheduler().sharesRecords()
        && job.facts().kind() != Kind.SCRIPT
        && job.batch().orElseThrow().spec().scheduler().equals(cluster.scheduler().name());
  }
}
