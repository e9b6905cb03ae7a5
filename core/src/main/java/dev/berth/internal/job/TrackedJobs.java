package dev.berth.internal.job;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.mapping;
import static java.util.stream.Collectors.toList;

import dev.berth.ClusterException;
import dev.berth.ConnectionException;
import dev.berth.StateEvent;
import dev.berth.internal.cluster.ClusterContext;
import dev.berth.internal.job.JobEvent.Update;
import dev.berth.internal.rundir.Markers;
import dev.berth.internal.rundir.Markers.Ending;
import dev.berth.internal.util.AbortedException;
import dev.berth.internal.util.Deadline;
import dev.berth.internal.util.PromptPermit;
import dev.berth.internal.util.Threads;
import dev.berth.internal.util.Waits;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executors;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** The unfinished jobs of one cluster. Every event reaches its job through {@link #apply}. */
public abstract class TrackedJobs {
  final ClusterContext cluster;
  private final Duration grace;
  private final Map<String, JobTracker> jobs = new ConcurrentHashMap<>();
  private volatile Consumer<StateEvent> events = event -> {};

  TrackedJobs(ClusterContext cluster) {
    this.cluster = cluster;
    this.grace = cluster.fileGrace();
  }

  /** Gets each job that has just begun to end unclearly, or to seem stuck. */
  abstract void needsNews(JobTracker job);

  /** Gets each job as it ends, under its lock. */
  abstract void noteEnding(JobTracker job);

  /** Sets who gets the changes of the jobs that are tracked from now on, under each job's lock. */
  void sendEventsTo(Consumer<StateEvent> sink) {
    events = sink;
  }

  /** Returns the job's one tracker: this one, unless there is one already. */
  public JobTracker track(JobTracker job) {
    job.sendEventsTo(events);
    JobTracker earlier = jobs.putIfAbsent(job.id(), job);
    if (earlier != null) {
      return earlier;
    }
    job.observe(
        () -> {
          if (job.hasEnded() && jobs.remove(job.id(), job)) {
            noteEnding(job);
          }
        });
    return job;
  }

  public Optional<JobTracker> find(String id) {
    return Optional.ofNullable(jobs.get(id));
  }

  Collection<JobTracker> all() {
    return jobs.values();
  }

  public void apply(Collection<JobTracker> some, JobEvent event) {
    apply(some.stream().map(job -> new Update(job, event)).toList());
  }

  /** Ends jobs that will never reach the scheduler, and records that for other clients. */
  public void end(List<JobTracker> some, Ending ending) {
    Map<JobTracker, Ending> endings = new LinkedHashMap<>();
    some.forEach(job -> endings.put(job, ending));
    record(endings);
  }

  /** Reads now the markers of those of these jobs that have not ended. */
  public void refresh(List<JobTracker> some) {
    apply(readMarkers(some.stream().filter(job -> !job.hasEnded()).toList()));
  }

  /** Reads the jobs' markers in one request, and returns what is to be applied. */
  List<Update> readMarkers(List<JobTracker> some) {
    Deadline asked = cluster.clock().now();
    List<Markers> markers =
        cluster.store().markers(some.stream().map(job -> job.facts().folder()).toList());
    return IntStream.range(0, some.size())
        .mapToObj(i -> new Update(some.get(i), new JobEvent.MarkersRead(markers.get(i), asked)))
        .collect(Collectors.toCollection(ArrayList::new));
  }

  /** Gives each job all of its events at once, so that nobody sees a state between two of them. */
  void apply(List<Update> updates) {
    Map<JobTracker, Ending> toRecord = new LinkedHashMap<>();
    updates.stream()
        .collect(groupingBy(Update::job, LinkedHashMap::new, mapping(Update::event, toList())))
        .forEach(
            (job, events) -> {
              boolean wasUnsettled = job.snapshot().unsettled();
              boolean seemedStuck = job.mayBeStuck();
              job.apply(events, grace).ifPresent(ending -> toRecord.put(job, ending));
              if ((job.snapshot().unsettled() && !wasUnsettled)
                  || (job.mayBeStuck() && !seemedStuck)) {
                needsNews(job);
              }
            });
    record(toRecord);
  }

  /** Writes endings to the cluster, and then ends each job as the first client recorded it. */
  private void record(Map<JobTracker, Ending> endings) {
    if (!endings.isEmpty()) {
      // An interrupt ends the caller's wait, and not the recording.
      try (PromptPermit permit = new PromptPermit()) {
        Waits.get(Threads.onBehalf(permit, Executors.callable(() -> apply(write(endings)))));
      }
    }
  }

  private List<Update> write(Map<JobTracker, Ending> endings) {
    List<JobTracker> ended = List.copyOf(endings.keySet());
    List<Update> updates = new ArrayList<>();
    try {
      new ResultWriter(cluster.store()).write(endings);
      updates.addAll(readMarkers(ended));
    } catch (ConnectionException | AbortedException e) {
      // The next query decides the same endings again.
      return List.of();
    } catch (ClusterException e) {
      // A full disk must not keep a job from ending.
      cluster.notice(
          "job " + ended.get(0).id(),
          "its ending could not be recorded, so a later program may not learn it. "
              + e.getMessage());
    }
    endings.forEach((job, ending) -> updates.add(new Update(job, new JobEvent.Ended(ending))));
    return updates;
  }
}
