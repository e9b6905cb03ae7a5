package dev.berth.internal.job;

import dev.berth.internal.cluster.ClusterContext;
import dev.berth.internal.util.Deadline;
import dev.berth.internal.util.Poller;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/** Wakes the followers of any number of logs, with one request that asks for all their sizes. */
final class LogSizeWatcher {
  private static final Duration LONGEST_REST = Duration.ofSeconds(1);

  /** A follower's wish to hear when a file no longer has the size that it last saw. */
  static final class Watch {
    private final Map<String, Long> sizes;
    private final JobTracker job;
    private volatile boolean changed;

    Watch(JobTracker job, Map<String, Long> sizes) {
      this.job = job;
      this.sizes = sizes;
    }

    boolean changed() {
      return changed;
    }
  }

  private final ClusterContext cluster;
  private final Poller poller;
  private final Set<Watch> watches = ConcurrentHashMap.newKeySet();
  private volatile Deadline lastActivity;

  LogSizeWatcher(ClusterContext cluster) {
    this.cluster = cluster;
    this.poller = new Poller(cluster.clock(), "logs", this::step);
    this.lastActivity = cluster.clock().now();
  }

  void add(Watch watch) {
    watches.add(watch);
    lastActivity = cluster.clock().now();
    poller.stepWithin(Duration.ofMillis(50));
  }

  void remove(Watch watch) {
    watches.remove(watch);
  }

  void close() {
    poller.close();
  }

  private Duration step() {
    // A job that waits in the queue writes nothing.
    List<Watch> due = watches.stream().filter(watch -> watch.job.mayBeWriting()).toList();
    List<String> paths =
        due.stream().flatMap(watch -> watch.sizes.keySet().stream()).distinct().toList();
    if (paths.isEmpty()) {
      lastActivity = cluster.clock().now();
      return watches.isEmpty() ? Deadline.FOREVER : Duration.ofMillis(100);
    }
    List<Long> found = cluster.store().sizes(paths);
    Map<String, Long> sizes = new HashMap<>();
    for (int i = 0; i < paths.size(); i++) {
      sizes.put(paths.get(i), found.get(i));
    }
    for (Watch watch : due) {
      if (!sizes.entrySet().containsAll(watch.sizes.entrySet())) {
        watch.changed = true;
        watch.job.changes().fire();
      }
    }
    return Poller.backOff(lastActivity, LONGEST_REST).plusMillis(30L + paths.size());
  }
}
