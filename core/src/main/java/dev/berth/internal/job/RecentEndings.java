package dev.berth.internal.job;

import dev.berth.internal.rundir.BatchSpec;
import dev.berth.internal.util.Clock;
import dev.berth.internal.util.Deadline;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;

/** The jobs that ended a moment ago. A job's own marker shows before the scheduler's records. */
final class RecentEndings {
  private static final Duration KEPT = Duration.ofMinutes(2);

  private record Entry(String scheduler, String machine, String schedulerId, Deadline until) {}

  private final Clock clock;
  private final Deque<Entry> entries = new ArrayDeque<>();

  RecentEndings(Clock clock) {
    this.clock = clock;
  }

  synchronized void add(BatchSpec batch, String schedulerId) {
    while (!entries.isEmpty() && entries.getFirst().until.passed()) {
      entries.removeFirst();
    }
    if (!schedulerId.isEmpty()) {
      entries.add(new Entry(batch.scheduler(), batch.machine(), schedulerId, clock.in(KEPT)));
    }
  }

  /** Returns the scheduler's ids of those that were submitted on one machine. */
  synchronized List<String> ids(String scheduler, String machine) {
    return entries.stream()
        .filter(entry -> entry.scheduler.equals(scheduler) && entry.machine.equals(machine))
        .map(Entry::schedulerId)
        .toList();
  }
}
