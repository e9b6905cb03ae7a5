package dev.berth.internal.job;

import dev.berth.JobState;
import dev.berth.internal.cluster.ClusterContext;
import dev.berth.internal.transport.Host;
import dev.berth.spi.Explanation;
import dev.berth.spi.JobRef;
import dev.berth.spi.JobStatus;
import dev.berth.spi.Scheduler;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** The workers of one batch of a packed sweep, which the scheduler has in place of its points. */
public record WorkerJobs(ClusterContext cluster, Batch batch) {
  /** Returns the workers of each packed batch that any of these jobs is in. */
  public static List<WorkerJobs> of(ClusterContext cluster, Collection<JobTracker> jobs) {
    return Batch.group(jobs.stream().filter(JobTracker::isPacked)).values().stream()
        .map(points -> new WorkerJobs(cluster, points.get(0).batch().orElseThrow()))
        .toList();
  }

  /** Returns the scheduler's jobs behind these, which for packed points are their workers. */
  static List<JobRef> refs(ClusterContext cluster, List<JobTracker> jobs) {
    return Stream.concat(
            jobs.stream().filter(job -> !job.isPacked()).map(JobTracker::ref),
            of(cluster, jobs).stream().flatMap(workers -> workers.all().stream()))
        .toList();
  }

  /** Returns all of them, with no I/O. */
  List<JobRef> all() {
    return IntStream.range(0, batch.spec().jobs())
        .mapToObj(index -> ref(index, batch.id(scheduler(), index)))
        .toList();
  }

  /** Returns those that are in the queue now. */
  public List<JobRef> unfinished() {
    return live().stream().map(this::ref).toList();
  }

  void release() {
    live().stream()
        .filter(worker -> worker.state() == JobState.HELD)
        .forEach(worker -> scheduler().release(host(), ref(worker)));
  }

  /** Says why a point has not started. */
  Explanation explain() {
    List<JobStatus> live = live();
    if (live.isEmpty()) {
      return new Explanation("Its workers are no longer in the queue.", false);
    }
    long running = live.stream().filter(WorkerStatuses::hasProcesses).count();
    if (running > 0) {
      String text =
          "It starts when a worker has the room and the time left for it. Of its %d workers, %d run and %d wait.";
      return new Explanation(
          text.formatted(batch.spec().jobs(), running, live.size() - running), false);
    }
    Explanation first = scheduler().explain(host(), ref(WorkerStatuses.mostHopeful(live)));
    return new Explanation("No worker runs. " + first.text(), first.hopeless());
  }

  private List<JobStatus> live() {
    return scheduler().live(host(), all()).stream()
        .filter(job -> job.jobName().equals(batch.spec().jobName()) && !job.state().isFinal())
        .toList();
  }

  private JobRef ref(JobStatus worker) {
    return ref(worker.index(), Optional.of(worker.schedulerId()));
  }

  private JobRef ref(int index, Optional<String> id) {
    String folder = batch.folder() + "/worker-" + index;
    return batch.ref(index, id, folder, batch.spec().workers().orElseThrow().resources());
  }

  private Scheduler scheduler() {
    return cluster.scheduler(batch.spec());
  }

  private Host host() {
    return cluster.requireQueueHost(batch.spec());
  }
}
