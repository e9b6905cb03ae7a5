package dev.berth.internal.submit;

import dev.berth.JobState;
import dev.berth.RefusedException;
import dev.berth.internal.cluster.ClusterContext;
import dev.berth.internal.cluster.QueueAddress;
import dev.berth.internal.cluster.SubmitHosts;
import dev.berth.internal.job.Batch;
import dev.berth.internal.job.JobMonitor;
import dev.berth.internal.job.JobTracker;
import dev.berth.internal.job.WorkerJobs;
import dev.berth.internal.rundir.BatchSpec;
import dev.berth.internal.rundir.Markers.Ending;
import dev.berth.internal.rundir.RunSpec.Kind;
import dev.berth.internal.transport.Host;
import dev.berth.internal.util.Scripts;
import dev.berth.spi.Dependency;
import dev.berth.spi.JobRef;
import dev.berth.spi.Sh;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/**
 * The jobs that another waits for. Those that have ended are left out of the submission, since the
 * scheduler may have forgotten them.
 *
 * @param waiting those that have not ended
 * @param groups the same, as the scheduler is told of them
 * @param checks lines for the job script, which find out what the scheduler cannot know
 * @param failure the ending of a job that depends on these, if one has failed already
 */
public record Dependencies(
    List<JobTracker> waiting, List<Dependency> groups, String checks, Optional<Ending> failure) {
  static final Dependencies NONE = new Dependencies(List.of(), List.of(), "", Optional.empty());
  private static final String CHECK = Scripts.code("packed/unfinished.sh");

  private record Group(List<JobRef> jobs, boolean mustSucceed, boolean isWholeArray)
      implements Dependency {}

  /** Brings the jobs that must succeed and those that must end up to date. */
  public static Dependencies of(
      ClusterContext cluster,
      JobMonitor monitor,
      List<JobTracker> toSucceed,
      List<JobTracker> toEnd) {
    List<JobTracker> all = Stream.concat(toSucceed.stream(), toEnd.stream()).distinct().toList();
    monitor.refresh(all);
    List<JobTracker> waiting = all.stream().filter(job -> !job.hasEnded()).toList();
    for (JobTracker job : toSucceed) {
      if (job.hasEnded() && job.state() != JobState.SUCCEEDED) {
        String why = "its dependency " + job.id() + " ended as " + job.state();
        return new Dependencies(
            List.of(), List.of(), "", Optional.of(Ending.beforeStart(JobState.CANCELLED, why)));
      }
    }
    if (waiting.stream().anyMatch(Dependencies::isUnknownToTheScheduler)) {
      monitor.awaitQuery();
    }
    for (JobTracker job : waiting) {
      if (isUnknownToTheScheduler(job)) {
        throw new RefusedException(
            "Nothing can wait for %s yet, since the scheduler does not have it. Submit once %s."
                .formatted(
                    job.id(),
                    job.facts().kind() == Kind.SWEEP
                        ? "its sweep's needsClient() is false, or after await()"
                        : "it has a schedulerId()"));
      }
    }
    Set<JobTracker> unfinished = Set.copyOf(waiting);
    List<Dependency> groups = groups(toSucceed, true, unfinished);
    groups.addAll(groups(toEnd, false, unfinished));
    WorkerJobs.of(cluster, waiting).stream()
        .map(WorkerJobs::unfinished)
        .filter(workers -> !workers.isEmpty())
        .forEach(workers -> groups.add(new Group(workers, false, false)));
    return new Dependencies(
        waiting, List.copyOf(groups), checks(toSucceed, unfinished), Optional.empty());
  }

  private static boolean isUnknownToTheScheduler(JobTracker job) {
    return job.isPacked() ? job.awaitsSubmission() : job.schedulerId().isEmpty();
  }

  /** Returns a line for each packed sweep that these jobs are in. */
  private static String checks(List<JobTracker> jobs, Set<JobTracker> unfinished) {
    Map<String, List<String>> pointsBySweep = new LinkedHashMap<>();
    for (JobTracker job : jobs) {
      if (job.isPacked() && unfinished.contains(job)) {
        String folder = job.facts().folder();
        int cut = folder.lastIndexOf("/points/");
        pointsBySweep
            .computeIfAbsent(folder.substring(0, cut), sweep -> new ArrayList<>())
            .add(folder.substring(cut + "/points/".length()));
      }
    }
    StringBuilder lines = new StringBuilder(pointsBySweep.isEmpty() ? "" : CHECK);
    pointsBySweep.forEach(
        (sweep, points) ->
            lines.append(
                "berth_check_dependencies "
                    + Sh.quote(sweep)
                    + " "
                    + String.join(" ", points)
                    + "\n"));
    return lines.toString();
  }

  private static List<Dependency> groups(
      List<JobTracker> jobs, boolean mustSucceed, Set<JobTracker> unfinished) {
    Map<String, List<JobTracker>> byBatch =
        Batch.group(jobs.stream().distinct().filter(job -> !job.isPacked()));
    List<Dependency> groups = new ArrayList<>();
    for (List<JobTracker> named : byBatch.values()) {
      BatchSpec batch = named.get(0).batch().orElseThrow().spec();
      List<JobRef> left = named.stream().filter(unfinished::contains).map(JobTracker::ref).toList();
      if (!left.isEmpty()) {
        groups.add(
            new Group(left, mustSucceed, batch.isArray() && named.size() == batch.points().size()));
      }
    }
    return groups;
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
      throw new RefusedException(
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
      throw new RefusedException(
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
