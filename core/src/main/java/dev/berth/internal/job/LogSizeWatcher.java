package dev.berth.internal.job;

import dev.berth.JobState;
import dev.berth.internal.cluster.ClusterContext;
import dev.berth.internal.util.Deadline;
import dev.berth.internal.util.Poller;
import java.time.Duration;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;

/** Wakes the followers of any number of logs, with one request that asks for all their sizes. */
public final class LogSizeWatcher {
  private static final Duration LONGEST_PAUSE = Duration.ofSeconds(1);

  /** The sizes that one follower last saw. */
  private record Follower(JobTracker job, Map<String, Long> sizes, AtomicBoolean changed) {}

  private final ClusterContext cluster;
  private final Poller poller;
  private final Set<Follower> followers = ConcurrentHashMap.newKeySet();
  private volatile Deadline lastActivity;

  public LogSizeWatcher(ClusterContext cluster) {
    this.cluster = cluster;
    this.poller = cluster.poller("logs", this::step);
    this.lastActivity = cluster.clock().now();
  }

  /** Waits until the job has ended, or one of these files has another size. */
  void awaitChange(JobTracker job, Map<String, Long> sizes, Runnable check) {
    Follower follower = new Follower(job, sizes, new AtomicBoolean());
    followers.add(follower);
    try {
      lastActivity = cluster.clock().now();
      poller.stepWithin(Duration.ofMillis(50));
      new Wait(cluster, job.changes(), "", Deadline.FOREVER)
          .until(() -> follower.changed.get() || job.hasEnded(), check, () -> "");
    } finally {
      followers.remove(follower);
    }
  }

  private Duration step() {
    List<Follower> due = followers.stream().filter(follower -> mayBeWriting(follower.job)).toList();
    List<String> paths =
        due.stream().flatMap(follower -> follower.sizes.keySet().stream()).distinct().toList();
    if (paths.isEmpty()) {
      lastActivity = cluster.clock().now();
      return followers.isEmpty() ? Deadline.FOREVER : Duration.ofMillis(100);
    }
    Iterator<Long> found = cluster.store().sizes(paths).iterator();
    Map<String, Long> sizes = new HashMap<>();
    paths.forEach(path -> sizes.put(path, found.next()));
    for (Follower follower : due) {
      if (!sizes.entrySet().containsAll(follower.sizes.entrySet())) {
        follower.changed.set(true);
        follower.job.changes().fire();
      }
    }
    return Poller.backOff(lastActivity, LONGEST_PAUSE).plusMillis(30L + paths.size());
  }

  /** A pending job writes nothing, but a user's own script may start long before the next query. */
  private static boolean mayBeWriting(JobTracker job) {
    return job.hasStarted() || job.state() != JobState.PENDING || !job.facts().hasWrapper();
  }
}
