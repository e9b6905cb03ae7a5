package dev.berth.internal.submit;

import dev.berth.ClusterException;
import dev.berth.JobState;
import dev.berth.internal.cluster.ClusterContext;
import dev.berth.internal.cluster.QueueAddress;
import dev.berth.internal.cluster.SubmitHosts;
import dev.berth.internal.job.JobMonitor;
import dev.berth.internal.job.JobTracker;
import dev.berth.internal.rundir.BatchSpec;
import dev.berth.internal.rundir.Markers.Ending;
import dev.berth.internal.transport.Host;
import dev.berth.spi.JobRef;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * The jobs that must succeed before another starts. Those that have ended are left out of the
 * submission, since the scheduler may have forgotten them.
 *
 * @param waiting those that have not ended
 * @param failure the ending of a job that depends on these, if one has failed already
 */
public record Dependencies(List<JobTracker> waiting, Optional<Ending> failure) {
  public static Dependencies of(JobMonitor monitor, List<JobTracker> jobs) {
    monitor.refresh(jobs);
    List<JobTracker> waiting = jobs.stream().filter(job -> !job.hasEnded()).toList();
    for (JobTracker job : jobs) {
      if (job.hasEnded() && job.state() != JobState.SUCCEEDED) {
        String why = "its dependency " + job.id() + " ended as " + job.state();
        return new Dependencies(
            List.of(), Optional.of(Ending.beforeStart(JobState.CANCELLED, why)));
      }
    }
    if (waiting.stream().anyMatch(job -> job.schedulerId().isEmpty())) {
      monitor.awaitQuery();
    }
    for (JobTracker job : waiting) {
      if (job.schedulerId().isEmpty()) {
        throw new ClusterException(
            "Nothing can wait for %s yet, since the scheduler does not have it. Submit once it has a schedulerId()."
                .formatted(job.id()));
      }
    }
    return new Dependencies(waiting, Optional.empty());
  }

  List<JobRef> refs() {
    return waiting.stream().filter(job -> job.batch().isPresent()).map(JobTracker::ref).toList();
  }

  /** Returns the hosts whose queues can wait for these jobs. Each is logged in to in its turn. */
  public Iterable<Host> candidateHosts(ClusterContext cluster) {
    List<Host> required =
        waiting.stream()
            .filter(job -> !isSeenFromEveryHost(cluster, job))
            .map(job -> hostOf(cluster, job.batch().orElseThrow().spec()))
            .distinct()
            .toList();
    if (required.size() > 1) {
      throw new ClusterException(
          "These dependencies are in the queues of different hosts, and one job cannot wait for both. Await one of them first.");
    }
    if (!required.isEmpty()) {
      return required;
    }
    SubmitHosts hosts = cluster.hosts();
    // If none answers now, the last that did is waited for.
    Host first = hosts.any();
    return () ->
        Stream.concat(
                Stream.of(first),
                hosts.names().stream()
                    .filter(name -> cluster.hasSeveralQueues() && !name.equals(first.name()))
                    .flatMap(name -> hosts.reach(name).stream()))
            .iterator();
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
        && job.facts().hasWrapper()
        && cluster.isOwnScheduler(job.batch().orElseThrow().spec());
  }
}
