package dev.berth.internal.job;

import dev.berth.JobState;
import dev.berth.internal.cluster.ClusterContext;
import dev.berth.internal.gpu.GpuSamples;
import dev.berth.internal.gpu.SampledGpu;
import dev.berth.internal.output.FileChunk;
import dev.berth.internal.util.Deadline;
import dev.berth.internal.util.Poller;
import dev.berth.spi.Units;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Queue;
import java.util.WeakHashMap;
import java.util.function.Supplier;

/**
 * Gives one notice for a job or a sweep whose GPU idles while somebody waits for it. A wait only
 * calls {@link #check}, and the samples are read on another thread, so that an outage cannot hold
 * up its timeout.
 */
public final class IdleGpuWatcher {
  private static final Duration TOO_LONG = Duration.ofMinutes(10);
  private static final Duration BETWEEN_READS = Duration.ofMinutes(1);
  private static final int JOBS_PER_READ = 200;

  private record Read(Object run, String subject, List<JobTracker> jobs) {}

  private final ClusterContext cluster;
  private final Poller poller;
  private final Queue<Read> reads = new ArrayDeque<>();

  /** For a job or a sweep, when to consider its jobs again. After its notice, that is never. */
  private final Map<Object, Deadline> nextCheck = new WeakHashMap<>();

  /** For a job, the first moment at which a GPU can have idled for too long. */
  private final Map<JobTracker, Deadline> nextRead = new WeakHashMap<>();

  IdleGpuWatcher(ClusterContext cluster) {
    this.cluster = cluster;
    this.poller = cluster.poller("gpus", this::step);
  }

  /** Notes that somebody waits for this job. Call it often: it does no I/O. */
  public void check(JobTracker job) {
    if (job.facts().shape().resources().gpus() > 0) {
      String name = job.facts().name();
      String subject =
          job.facts().isAllocation()
              ? "allocation " + job.id()
              : "job " + (name.equals("job") ? job.id() : name);
      check(job, subject, () -> List.of(job));
    }
  }

  /**
   * Notes that somebody waits for a run, such as a sweep, that gets one notice for all its jobs.
   */
  public synchronized void check(Object run, String subject, Supplier<List<JobTracker>> jobs) {
    if (!nextCheck.getOrDefault(run, cluster.clock().now()).passed()) {
      return;
    }
    nextCheck.put(run, cluster.clock().in(BETWEEN_READS));
    List<JobTracker> due = jobs.get().stream().filter(this::isDue).limit(JOBS_PER_READ).toList();
    if (!due.isEmpty() && reads.stream().noneMatch(read -> read.run.equals(run))) {
      reads.add(new Read(run, subject, due));
      poller.stepWithin(Duration.ZERO);
    }
  }

  private boolean isDue(JobTracker job) {
    return job.facts().shape().resources().gpus() > 0
        && job.state() == JobState.RUNNING
        && job.hasStarted()
        && nextRead.computeIfAbsent(job, this::firstRead).passed();
  }

  private Deadline firstRead(JobTracker job) {
    return cluster.clock().in(TOO_LONG.minus(job.elapsed().orElse(Duration.ZERO)));
  }

  private Duration step() {
    Read read;
    synchronized (this) {
      read = reads.peek();
    }
    if (read == null) {
      return Deadline.FOREVER;
    }
    try {
      look(read);
    } finally {
      synchronized (this) {
        reads.remove();
      }
    }
    return Duration.ZERO;
  }

  private void look(Read read) {
    List<FileChunk> files =
        cluster
            .store()
            .read(read.jobs.stream().map(job -> GpuSamples.fileIn(job.facts().folder())).toList());
    for (int i = 0; i < files.size(); i++) {
      JobTracker job = read.jobs.get(i);
      Optional<GpuSamples> samples =
          GpuSamples.parse(files.get(i), job.markers().attempts().size());
      Duration idle = samples.flatMap(IdleGpuWatcher::longestIdleTime).orElse(Duration.ZERO);
      if (idle.compareTo(TOO_LONG) >= 0 && job.state() == JobState.RUNNING) {
        synchronized (this) {
          nextCheck.put(read.run, cluster.clock().in(Deadline.FOREVER));
        }
        cluster.notice(read.subject, notice(job, samples.orElseThrow(), idle));
        return;
      }
      synchronized (this) {
        nextRead.put(job, cluster.clock().in(TOO_LONG.minus(idle)));
      }
    }
  }

  private static Optional<Duration> longestIdleTime(GpuSamples samples) {
    return samples.gpus().stream().map(samples::idleTime).max(Comparator.naturalOrder());
  }

  private static String notice(JobTracker job, GpuSamples samples, Duration idle) {
    List<SampledGpu> gpus = samples.gpus();
    List<Duration> times =
        gpus.stream().map(samples::idleTime).filter(time -> time.compareTo(TOO_LONG) >= 0).toList();
    Duration shortest = times.stream().min(Comparator.naturalOrder()).orElse(idle);
    return "%s had left %s idle for %s at its latest sample. It goes on; see its usage(), or %s it."
        .formatted(
            job.facts().title(),
            gpus.size() == 1 ? "its GPU" : times.size() + " of " + gpus.size() + " GPUs",
            Units.format(Duration.ofMinutes(shortest.toMinutes())),
            job.facts().isAllocation() ? "close()" : "cancel()");
  }
}
