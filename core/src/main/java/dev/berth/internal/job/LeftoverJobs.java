package dev.berth.internal.job;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toSet;

import dev.berth.ClusterException;
import dev.berth.internal.cluster.ClusterContext;
import dev.berth.internal.rundir.BatchSpec;
import dev.berth.internal.transport.Host;
import dev.berth.internal.util.AbortedException;
import dev.berth.spi.JobStatus;
import dev.berth.spi.Scheduler;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * What a queue still has of work that has ended: a packed sweep's spare worker, a duplicate, or a
 * job that is to run again because the scheduler missed its exit.
 */
public record LeftoverJobs(ClusterContext cluster) {
  private static final Logger LOG = LoggerFactory.getLogger(LeftoverJobs.class);

  /**
   * Cancels the leftovers that wait, and returns the jobs that have one that runs. It makes one
   * query of each queue. A failure is no error, since a leftover runs no command.
   *
   * @param ended all jobs of some batches
   */
  public Set<JobTracker> dismiss(Collection<JobTracker> ended) {
    Set<JobTracker> running = new HashSet<>();
    Batch.group(ended.stream()).values().stream()
        .collect(groupingBy(batch -> cluster.route(spec(batch.get(0)))))
        .forEach(
            (route, batches) ->
                route.ifPresent(
                    it ->
                        running.addAll(
                            dismiss(it.host(), batches.stream().flatMap(List::stream).toList()))));
    return running;
  }

  private List<JobTracker> dismiss(Host host, List<JobTracker> ended) {
    Scheduler scheduler = cluster.scheduler(spec(ended.get(0)));
    Set<String> names = ended.stream().map(job -> spec(job).jobName()).collect(toSet());
    Set<String> running = new HashSet<>();
    List<String> waiting = new ArrayList<>();
    try {
      for (JobStatus job : scheduler.live(host, WorkerJobs.refs(cluster, ended))) {
        if (WorkerStatuses.hasProcesses(job)) {
          running.add(job.jobName());
        } else if (names.contains(job.jobName()) && !job.state().isFinal()) {
          waiting.add(job.schedulerId());
        }
      }
      if (!waiting.isEmpty()) {
        scheduler.cancel(host, waiting);
      }
    } catch (AbortedException e) {
      throw e;
    } catch (ClusterException e) {
      LOG.debug("Cannot cancel what is left of {} in the queue: {}", names, e.getMessage());
    }
    return ended.stream().filter(job -> running.contains(spec(job).jobName())).toList();
  }

  private static BatchSpec spec(JobTracker job) {
    return job.batch().orElseThrow().spec();
  }
}
