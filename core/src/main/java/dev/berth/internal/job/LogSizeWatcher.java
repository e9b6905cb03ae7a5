package dev.berth.internal.job;

import dev.berth.internal.cluster.ClusterContext;
import dev.berth.internal.util.Deadline;
import dev.berth.internal.util.Poller;
import dev.berth.internal.util.Scripts;
import dev.berth.spi.Script;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/** Wakes the followers of any number of logs, with one request that asks for all their sizes. */
final class LogSizeWatcher {
  private static final Script SIZES = Scripts.load("job/sizes.sh");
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

  private final ClusterContext engine;
  private final Poller poller = new Poller("logs", this::step);
  private final Set<Watch> watches = ConcurrentHashMap.newKeySet();
  private volatile Deadline lastActivity = Deadline.now();

  LogSizeWatcher(ClusterContext engine) {
    this.engine = engine;
  }

  void add(Watch watch) {
    watches.add(watch);
    lastActivity = Deadline.now();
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
      lastActivity = Deadline.now();
      return watches.isEmpty() ? Deadline.FOREVER : Duration.ofMillis(100);
    }
    List<String> lines =
        engine
            .hosts()
            .any()
            .run(SIZES.with(paths))
            .orThrow("Cannot read a log")
            .stdout()
            .lines()
            .toList();
    Map<String, Long> sizes = new HashMap<>();
    for (int i = 0; i < paths.size(); i++) {
      sizes.put(paths.get(i), Long.parseLong(lines.get(i).strip().split(" ", -1)[0]));
    }
    for (Watch watch : due) {
      if (!sizes.entrySet().containsAll(watch.sizes.entrySet())) {
        watch.changed = true;
        synchronized (watch.job) {
          watch.job.notifyAll();
        }
      }
    }
    return Poller.backOff(lastActivity, LONGEST_REST).plusMillis(30L + paths.size());
  }
}
