package dev.berth.examples;

import dev.berth.Cluster;
import dev.berth.ClusterException;
import dev.berth.JobState;
import dev.berth.NodeInfo;
import dev.berth.QueueEntry;
import dev.berth.QueueSnapshot;
import java.time.Duration;
import java.time.LocalTime;
import java.time.ZoneId;
import java.time.temporal.ChronoUnit;
import java.util.stream.Collectors;

/** A live view of a cluster's GPUs, who holds them, and your own jobs. Takes a profile's name. */
public final class GpuTop {
  // Each screen costs the scheduler three queries, and admins ask for no more than one a minute.
  private static final Duration REFRESH = Duration.ofMinutes(3);
  private static final String CLEAR_SCREEN = "\033[H\033[2J";

  private GpuTop() {}

  public static void main(String[] args) throws InterruptedException {
    try (Cluster cluster = Cluster.connect(args.length > 0 ? args[0] : "local")) {
      while (true) {
        try {
          System.out.println(CLEAR_SCREEN + screen(cluster));
        } catch (ClusterException e) {
          System.out.println("No news: " + e.getMessage());
        }
        Thread.sleep(REFRESH.toMillis());
      }
    }
  }

  static String screen(Cluster cluster) {
    LocalTime now = LocalTime.now(ZoneId.systemDefault()).truncatedTo(ChronoUnit.SECONDS);
    StringBuilder screen = new StringBuilder(cluster + " at " + now + "\n\n");
    QueueSnapshot everyone = cluster.queueOfEveryone();
    for (NodeInfo node : cluster.availability()) {
      String holders =
          everyone.onNode(node.name()).entries().stream()
              .filter(job -> job.gpus() > 0 && job.state() == JobState.RUNNING)
              .map(QueueEntry::user)
              .distinct()
              .collect(Collectors.joining(" "));
      node.totalGpusByModel()
          .forEach(
              (model, total) -> {
                int free = node.freeGpusByModel().getOrDefault(model, 0);
                String bar = "#".repeat(total - free) + ".".repeat(free);
                screen.append("%-14s %-12s %-10s %s\n".formatted(node.name(), model, bar, holders));
              });
    }
    return screen.append(cluster.queue()).toString();
  }
}
