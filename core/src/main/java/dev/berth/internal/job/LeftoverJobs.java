package dev.berth.internal.job;

import static java.util.stream.Collectors.flatMapping;
import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toList;

import dev.berth.ClusterException;
import dev.berth.internal.cluster.ClusterContext;
import dev.berth.internal.rundir.BatchSpec;
import dev.berth.internal.transport.Host;
import dev.berth.internal.util.AbortedException;
import dev.berth.spi.JobStatus;
import dev.berth.spi.Scheduler;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * What a queue still has of work that has ended: a packed sweep's spare worker, a duplicate, or a
 * job that is to run again because the scheduler missed its exit.
 */
public record LeftoverJobs(ClusterContext cluster) {
  private static final Logger LOG = LoggerFactory.getLogger(LeftoverJobs.class);

  /**
   * Cancels the workers that wait, and returns the other leftovers. It makes one query of each
   * queue. One that does not answer counts as empty, so that a user can free space in an outage.
   *
   * @param ended all jobs of some batches
   */
  public List<JobStatus> dismissWorkers(Collection<JobTracker> ended) {
    List<JobStatus> left = new ArrayList<>();
    Batch.group(ended.stream()).values().stream()
        .collect(
            groupingBy(
                batch -> cluster.route(spec(batch.get(0))), flatMapping(List::stream, toList())))
        .forEach(
            (route, jobs) -> route.ifPresent(it -> left.addAll(dismissWorkers(it.host(), jobs))));
    return left;
  }

  private List<JobStatus> dismissWorkers(Host host, List<JobTracker> ended) {
    Scheduler scheduler = cluster.scheduler(spec(ended.get(0)));
    Map<String, BatchSpec> batches = new HashMap<>();
    ended.forEach(job -> batches.put(spec(job).jobName(), spec(job)));
    List<JobStatus> left = new ArrayList<>();
    List<String> workers = new ArrayList<>();
    try {
      for (JobStatus job : scheduler.live(host, WorkerJobs.refs(cluster, ended))) {
        BatchSpec batch = batches.get(job.jobName());
        if (batch == null || job.state().isFinal()) {
          continue;
        }
        // Any other job may be wanted: the user may have requeued it, or submitted it by that name.
        if (batch.isPacked() && !WorkerStatuses.hasProcesses(job)) {
          workers.add(job.schedulerId());
        } else {
          left.add(job);
        }
      }
      if (!workers.isEmpty()) {
        scheduler.cancel(host, workers);
      }
    } catch (AbortedException e) {
      throw e;
    } catch (ClusterException e) {
      LOG.debug(
          "Cannot see to what is left of {} in the queue: {}", batches.keySet(), e.getMessage());
    }
    return left;
  }

  private static BatchSpec spec(JobTracker job) {
    return job.batch().orElseThrow().spec();
  }
}
