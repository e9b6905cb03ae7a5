package dev.berth.internal.job;

import dev.berth.internal.cluster.ClusterContext;
import dev.berth.internal.transport.Host;
import dev.berth.internal.util.Deadline;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;

/** The jobs that ended a moment ago. A job's own marker shows before the scheduler's records. */
final class RecentEndings {
  private static final Duration KEPT = Duration.ofMinutes(2);

  private record Entry(String machine, String schedulerId, Deadline until) {}

  private final ClusterContext cluster;
  private final Deque<Entry> entries = new ArrayDeque<>();

  RecentEndings(ClusterContext cluster) {
    this.cluster = cluster;
  }

  synchronized void add(JobTracker job) {
    while (!entries.isEmpty() && entries.getFirst().until.passed()) {
      entries.removeFirst();
    }
    job.batch()
        .map(Batch::spec)
        .filter(batch -> cluster.isOwnScheduler(batch) && !job.schedulerId().isEmpty())
        .ifPresent(
            batch ->
                entries.add(
                    new Entry(batch.machine(), job.schedulerId(), cluster.clock().in(KEPT))));
  }

  void awaitRecords(Host host) {
    cluster.scheduler().awaitRecords(host, ids(host.machine()));
  }

  private synchronized List<String> ids(String machine) {
    return entries.stream()
        .filter(entry -> entry.machine.equals(machine))
        .map(Entry::schedulerId)
        .toList();
  }
}
