package dev.berth.internal.job;

import static java.util.stream.Collectors.counting;
import static java.util.stream.Collectors.groupingBy;

import dev.berth.ClusterException;
import dev.berth.ConnectionException;
import dev.berth.internal.cluster.ClusterContext;
import dev.berth.internal.cluster.QueueRoute;
import dev.berth.internal.rundir.BatchSpec;
import dev.berth.internal.rundir.RunSpec.Kind;
import dev.berth.internal.rundir.RunStore.Note;
import dev.berth.internal.transport.Host;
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
public final class Cancellation {
  private static final Duration RETRY_PAUSE = Duration.ofSeconds(2);

  private Cancellation() {}

  public static void cancel(JobMonitor monitor, List<JobTracker> all) {
    ClusterContext cluster = monitor.engine();
    List<JobTracker> jobs = all.stream().filter(job -> !job.state().isFinal()).toList();
    Optional<ClusterException> unmarked = mark(cluster, jobs);
    jobs.stream().flatMap(job -> job.locator().stream()).distinct().toList().forEach(Runnable::run);
    Map<QueueRoute, List<List<JobTracker>>> byRoute = new LinkedHashMap<>();
    List<List<JobTracker>> outOfReach = new ArrayList<>();
    for (List<JobTracker> batch : byBatch(jobs)) {
      BatchSpec spec = batch.get(0).batch().orElseThrow().spec();
      cluster
          .queueHost(spec)
          .ifPresentOrElse(
              host ->
                  byRoute
                      .computeIfAbsent(QueueRoute.of(host, spec), unused -> new ArrayList<>())
                      .add(batch),
              () -> outOfReach.add(batch));
    }
    try {
      byRoute.forEach((route, batches) -> tell(cluster, route.host(), batches, all));
      // These come last, so that waiting for their host does not hold up the others.
      outOfReach.forEach(batch -> insist(cluster, batch, all));
    } finally {
      followUp(monitor, jobs, unmarked);
    }
  }

  private static void insist(ClusterContext cluster, List<JobTracker> batch, List<JobTracker> all) {
    BatchSpec spec = batch.get(0).batch().orElseThrow().spec();
    try {
      tell(cluster, cluster.requireQueueHost(spec), List.of(batch), all);
    } catch (ClusterException e) {
      throw new ClusterException(
          "The scheduler could not be told to cancel %s, which goes on if it is running. %s"
              .formatted(spec.jobName(), e.getMessage()),
          e);
    }
  }

  /** Has the user's queues emptied, and stops the watched jobs that are in none yet. */
  static void cancelAll(JobMonitor monitor, Runnable emptyQueues) {
    ClusterContext cluster = monitor.engine();
    List<JobTracker> jobs =
        monitor.watched().stream()
            .filter(
                job ->
                    job.batch()
                        .map(batch -> cluster.queueHost(batch.spec()).isPresent())
                        .orElse(true))
            .toList();
    Optional<ClusterException> unmarked = mark(cluster, jobs);
    emptyQueues.run();
    // A job may be in a queue that its host no longer submits to.
    for (List<JobTracker> batch : byBatch(jobs)) {
      BatchSpec spec = batch.get(0).batch().orElseThrow().spec();
      if (cluster.queueHost(spec).filter(host -> !cluster.isInQueueOf(host, spec)).isPresent()) {
        insist(cluster, batch, jobs);
      }
    }
    followUp(monitor, jobs, unmarked);
  }

  private static Optional<ClusterException> mark(ClusterContext cluster, List<JobTracker> jobs) {
    String who = "by " + cluster.hosts().primary().user() + ", through Berth";
    try {
      cluster
          .store()
          .putMarkers(
              "cancelled",
              jobs.stream()
                  .map(job -> new Note(job.facts().id(), job.facts().folder(), who))
                  .toList());
      return Optional.empty();
    } catch (ConnectionException e) {
      throw e;
    } catch (ClusterException e) {
      if (Thread.currentThread().isInterrupted()) {
        throw e;
      }
      // A full quota must not keep a GPU busy.
      return Optional.of(e);
    }
  }

  private static void followUp(
      JobMonitor monitor, List<JobTracker> jobs, Optional<ClusterException> unmarked) {
    jobs.forEach(JobTracker::forgetHearsay);
    monitor.review(jobs);
    monitor.watch(jobs);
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

  /** Cancels batches that are in one queue. */
  private static void tell(
      ClusterContext cluster, Host host, List<List<JobTracker>> batches, List<JobTracker> all) {
    Map<String, Long> named =
        all.stream()
            .flatMap(job -> job.batch().stream())
            .collect(groupingBy(Batch::folder, counting()));
    List<String> names = new ArrayList<>();
    List<String> ids = new ArrayList<>();
    for (List<JobTracker> jobs : batches) {
      Batch batch = jobs.get(0).batch().orElseThrow();
      // A name reaches twins, and jobs whose id was lost, but it cannot pick from an array.
      if (jobs.get(0).facts().kind() != Kind.SCRIPT
          && named.getOrDefault(batch.folder(), 0L) >= batch.spec().points().size()) {
        names.add(batch.spec().jobName());
      } else {
        jobs.stream().map(JobTracker::schedulerId).filter(id -> !id.isEmpty()).forEach(ids::add);
      }
    }
    Scheduler scheduler = cluster.scheduler(batches.get(0).get(0));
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
      } catch (ClusterException e) {
        if ((tries > 1 && deadline.passed())
            || e instanceof ConnectionException
            || host.link().isClosed()) {
          throw e;
        }
        if (tries == 2) {
          cluster.reporter().notice("cancelling", "Berth keeps trying. " + e.getMessage());
        }
        cluster.clock().sleep(RETRY_PAUSE);
      }
    }
  }
}
