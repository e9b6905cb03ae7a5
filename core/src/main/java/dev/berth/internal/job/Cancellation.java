package dev.berth.internal.job;

import static java.util.stream.Collectors.counting;
import static java.util.stream.Collectors.groupingBy;

import dev.berth.ClusterException;
import dev.berth.ConnectionException;
import dev.berth.internal.cluster.ClusterContext;
import dev.berth.internal.cluster.ClusterContext.QueueRoute;
import dev.berth.internal.rundir.BatchSpec;
import dev.berth.internal.rundir.RunStore.Note;
import dev.berth.internal.transport.Host;
import dev.berth.internal.util.AbortedException;
import dev.berth.internal.util.Deadline;
import dev.berth.spi.Scheduler;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Cancels jobs: first by a marker, which keeps a command from starting, then at the scheduler. */
public record Cancellation(ClusterContext cluster, JobMonitor monitor) {
  private static final Duration RETRY_PAUSE = Duration.ofSeconds(2);

  public void cancel(List<JobTracker> all) {
    List<JobTracker> jobs = all.stream().filter(job -> !job.hasEnded()).toList();
    Optional<ClusterException> unmarked = mark(jobs);
    jobs.stream()
        .flatMap(job -> job.owner().stream())
        .distinct()
        .toList()
        .forEach(JobTracker.Owner::locateJobs);
    Map<QueueRoute, List<List<JobTracker>>> byRoute = new LinkedHashMap<>();
    List<List<JobTracker>> outOfReach = new ArrayList<>();
    for (List<JobTracker> batch : byBatch(jobs)) {
      cluster
          .route(spec(batch))
          .map(route -> byRoute.computeIfAbsent(route, unused -> new ArrayList<>()))
          .orElse(outOfReach)
          .add(batch);
    }
    try {
      byRoute.forEach((route, batches) -> tellScheduler(route.host(), batches, all));
      // These come last, so that waiting for their host does not hold up the others.
      outOfReach.forEach(batch -> tellItsOwnQueue(batch, all));
    } finally {
      followUp(jobs, unmarked);
    }
  }

  /** Has the user's queues emptied, and stops the watched jobs that are in none yet. */
  void cancelAll(Runnable emptyQueues) {
    List<JobTracker> jobs = new ArrayList<>(monitor.all());
    jobs.removeIf(
        job -> job.batch().filter(in -> cluster.queueHost(in.spec()).isEmpty()).isPresent());
    Optional<ClusterException> unmarked = mark(jobs);
    emptyQueues.run();
    // A job may be in a queue that its host no longer submits to.
    for (List<JobTracker> batch : byBatch(jobs)) {
      if (cluster
          .queueHost(spec(batch))
          .filter(host -> !cluster.isInQueueOf(host, spec(batch)))
          .isPresent()) {
        tellItsOwnQueue(batch, jobs);
      }
    }
    followUp(jobs, unmarked);
  }

  /** Writes the markers, and returns the error if that fails. */
  private Optional<ClusterException> mark(List<JobTracker> jobs) {
    String who = "by " + cluster.site().user() + ", through Berth";
    try {
      cluster
          .store()
          .putMarkers(
              "cancelled",
              jobs.stream().map(job -> new Note(job.id(), job.facts().folder(), who)).toList());
      return Optional.empty();
    } catch (ConnectionException | AbortedException e) {
      throw e;
    } catch (ClusterException e) {
      // A full quota must not keep a GPU busy, so the scheduler is told all the same.
      return Optional.of(e);
    }
  }

  private void followUp(List<JobTracker> jobs, Optional<ClusterException> unmarked) {
    monitor.apply(jobs, new JobEvent.ActedOn());
    monitor.watch(jobs);
    // Only its marker stops a point that has not been submitted.
    if (unmarked.isPresent() && jobs.stream().anyMatch(job -> job.batch().isEmpty())) {
      throw unmarked.get();
    }
  }

  private static Collection<List<JobTracker>> byBatch(List<JobTracker> jobs) {
    return jobs.stream()
        .filter(job -> job.batch().isPresent())
        .collect(groupingBy(job -> job.batch().orElseThrow().folder()))
        .values();
  }

  private static BatchSpec spec(List<JobTracker> batch) {
    return batch.get(0).batch().orElseThrow().spec();
  }

  private void tellItsOwnQueue(List<JobTracker> batch, List<JobTracker> all) {
    try {
      tellScheduler(cluster.requireQueueHost(spec(batch)), List.of(batch), all);
    } catch (ClusterException e) {
      throw new ClusterException(
          "The scheduler could not be told to cancel %s, which goes on if it is running. %s"
              .formatted(spec(batch).jobName(), e.getMessage()),
          e);
    }
  }

  /** Cancels batches that are in one queue. {@code all} also has their jobs that have ended. */
  private void tellScheduler(Host host, List<List<JobTracker>> batches, List<JobTracker> all) {
    Map<String, Long> sizes =
        all.stream()
            .flatMap(job -> job.batch().stream())
            .collect(groupingBy(Batch::folder, counting()));
    List<String> names = new ArrayList<>();
    List<String> ids = new ArrayList<>();
    for (List<JobTracker> jobs : batches) {
      Batch batch = jobs.get(0).batch().orElseThrow();
      // A name also reaches duplicates and jobs whose id was lost, but it takes a whole array.
      if (jobs.get(0).facts().hasWrapper()
          && sizes.getOrDefault(batch.folder(), 0L) >= batch.spec().points().size()) {
        names.add(batch.spec().jobName());
      } else {
        jobs.stream().map(JobTracker::schedulerId).filter(id -> !id.isEmpty()).forEach(ids::add);
      }
    }
    Scheduler scheduler = cluster.scheduler(spec(batches.get(0)));
    Deadline deadline = cluster.clock().in(cluster.duration("outageTimeout"));
    for (int tries = 1; ; tries++) {
      try {
        if (!names.isEmpty()) {
          scheduler.cancelNamed(host, names);
        }
        if (!ids.isEmpty()) {
          scheduler.cancel(host, ids);
        }
        return;
      } catch (ConnectionException | AbortedException e) {
        throw e;
      } catch (ClusterException e) {
        if (tries > 1 && deadline.passed()) {
          throw e;
        }
        if (tries == 2) {
          cluster.notice("cancelling", "Berth keeps trying. " + e.getMessage());
        }
        cluster.clock().sleep(RETRY_PAUSE);
      }
    }
  }
}
