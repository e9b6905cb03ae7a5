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
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** Cancels jobs: first by a marker, which keeps a command from starting, then at the scheduler. */
public record Cancellation(ClusterContext cluster, JobMonitor monitor) {
  private static final Duration RETRY_PAUSE = Duration.ofSeconds(2);

  /** Marking more jobs than this would keep the running ones going for long. */
  private static final int MARKED_FIRST = 200;

  public void cancel(List<JobTracker> all) {
    List<JobTracker> jobs = all.stream().filter(job -> !job.hasEnded()).toList();
    Set<String> told = jobs.size() > MARKED_FIRST ? stopRunning(jobs, all) : Set.of();
    Optional<ClusterException> unmarked = mark(jobs);
    jobs.stream()
        .flatMap(job -> job.owner().stream())
        .distinct()
        .toList()
        .forEach(JobTracker.Owner::locateJobs);
    Map<QueueRoute, List<List<JobTracker>>> byRoute = new LinkedHashMap<>();
    List<List<JobTracker>> outOfReach = new ArrayList<>();
    for (List<JobTracker> batch : byBatch(jobs)) {
      if (told.contains(folder(batch))) {
        continue;
      }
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

  /**
   * Marks only the jobs that have started, and has the scheduler cancel what it has, before the
   * many others are marked. Returns the folders of the batches that are dealt with. What fails here
   * is tried again, and reported, in the usual order.
   */
  private Set<String> stopRunning(List<JobTracker> jobs, List<JobTracker> all) {
    Set<String> told = new HashSet<>();
    markRunning(jobs);
    for (var queue :
        byBatch(jobs).stream().collect(groupingBy(it -> cluster.route(spec(it)))).entrySet()) {
      if (queue.getKey().isPresent()
          && failureOf(request(queue.getKey().get().host(), queue.getValue(), all)).isEmpty()) {
        queue.getValue().forEach(batch -> told.add(folder(batch)));
      }
    }
    return told;
  }

  /** Has the user's queues emptied, and stops the watched jobs that are in none yet. */
  void cancelAll(Runnable emptyQueues) {
    List<JobTracker> jobs = new ArrayList<>(monitor.all());
    jobs.removeIf(
        job -> job.batch().filter(in -> cluster.queueHost(in.spec()).isEmpty()).isPresent());
    if (jobs.size() > MARKED_FIRST) {
      markRunning(jobs);
      failureOf(emptyQueues);
    }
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
    return put(jobs.stream().map(job -> note(job, job.facts().folder())).toList());
  }

  /** Marks the jobs that have started, and the packed batches, whose workers then start no more. */
  private void markRunning(List<JobTracker> jobs) {
    List<Note> notes = new ArrayList<>();
    byBatch(jobs).stream()
        .filter(batch -> spec(batch).isPacked())
        .forEach(batch -> notes.add(note(batch.get(0), folder(batch))));
    jobs.stream()
        .filter(JobTracker::hasStarted)
        .forEach(job -> notes.add(note(job, job.facts().folder())));
    put(notes);
  }

  private Note note(JobTracker job, String folder) {
    return new Note(job.id(), folder, "by " + cluster.site().user() + ", through Berth");
  }

  private Optional<ClusterException> put(List<Note> notes) {
    // A full quota must not keep a GPU busy, so the scheduler is told all the same.
    return failureOf(() -> cluster.store().putMarkers("cancelled", notes));
  }

  /** Runs a step, and returns its error unless that is an outage or an interruption. */
  private static Optional<ClusterException> failureOf(Runnable step) {
    try {
      step.run();
      return Optional.empty();
    } catch (ConnectionException | AbortedException e) {
      throw e;
    } catch (ClusterException e) {
      return Optional.of(e);
    }
  }

  private void followUp(List<JobTracker> jobs, Optional<ClusterException> unmarked) {
    monitor.apply(jobs, new JobEvent.ActedOn());
    monitor.watch(jobs);
    // Only its marker stops a point that is packed or has not been submitted.
    if (unmarked.isPresent()
        && jobs.stream().anyMatch(job -> job.batch().isEmpty() || job.isPacked())) {
      throw unmarked.get();
    }
  }

  private static Collection<List<JobTracker>> byBatch(List<JobTracker> jobs) {
    return Batch.group(jobs.stream()).values();
  }

  private static BatchSpec spec(List<JobTracker> batch) {
    return batch.get(0).batch().orElseThrow().spec();
  }

  private static String folder(List<JobTracker> batch) {
    return batch.get(0).batch().orElseThrow().folder();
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

  private void tellScheduler(Host host, List<List<JobTracker>> batches, List<JobTracker> all) {
    Runnable request = request(host, batches, all);
    Deadline deadline = cluster.clock().in(cluster.duration("outageTimeout"));
    for (int tries = 1; ; tries++) {
      Optional<ClusterException> failure = failureOf(request);
      if (failure.isEmpty()) {
        return;
      }
      if (tries > 1 && deadline.passed()) {
        throw failure.get();
      }
      if (tries == 2) {
        cluster.notice("cancelling", "Berth keeps trying. " + failure.get().getMessage());
      }
      cluster.clock().sleep(RETRY_PAUSE);
    }
  }

  /** Returns what cancels batches in one queue. {@code all} also has their jobs that have ended. */
  private Runnable request(Host host, List<List<JobTracker>> batches, List<JobTracker> all) {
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
      } else if (!batch.spec().isPacked()) {
        // A worker finds its points' markers by itself, and goes on with the others.
        jobs.stream().map(JobTracker::schedulerId).filter(id -> !id.isEmpty()).forEach(ids::add);
      }
    }
    Scheduler scheduler = cluster.scheduler(spec(batches.get(0)));
    return () -> {
      if (!names.isEmpty()) {
        scheduler.cancelNamed(host, names);
      }
      if (!ids.isEmpty()) {
        scheduler.cancel(host, ids);
      }
    };
  }
}
