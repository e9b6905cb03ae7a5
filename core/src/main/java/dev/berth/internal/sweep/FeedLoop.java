package dev.berth.internal.sweep;

import dev.berth.internal.cluster.ClusterContext;
import dev.berth.internal.util.Deadline;
import dev.berth.internal.util.Poller;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArraySet;

/** The one thread that submits, as room appears, the waiting points of all sweeps. */
final class FeedLoop {
  // Jobs that end together are replaced in one call, and the scheduler has time to let them go.
  static final Duration GATHER = Duration.ofSeconds(1);

  /** A sweep with points that wait. */
  interface Task {
    /** Submits what fits, and returns how long to pause if no job ends. It does not throw. */
    Duration feedInBackground();

    boolean needsFeeding();
  }

  private final Poller poller;
  private final Set<Task> tasks = new CopyOnWriteArraySet<>();

  FeedLoop(ClusterContext cluster) {
    this.poller = cluster.poller("sweeps", this::step);
  }

  /** Feeds the task for as long as it needs that, and tells whether it is new here. */
  boolean add(Task task) {
    boolean isNew = tasks.add(task);
    if (isNew) {
      poller.stepWithin(GATHER);
    }
    return isNew;
  }

  boolean contains(Task task) {
    return tasks.contains(task);
  }

  /** Takes a step soon if the task is here, since one of its jobs has changed its state. */
  void wake(Task task) {
    if (contains(task)) {
      poller.stepWithin(GATHER);
    }
  }

  private Duration step() {
    Duration pause = Deadline.FOREVER;
    for (Task task : List.copyOf(tasks)) {
      pause = Deadline.shorter(pause, task.feedInBackground());
      if (!task.needsFeeding()) {
        tasks.remove(task);
        // A retry may have come in since the check, and found the task still here.
        if (task.needsFeeding()) {
          add(task);
        }
      }
    }
    return pause.compareTo(GATHER) < 0 ? GATHER : pause;
  }
}
