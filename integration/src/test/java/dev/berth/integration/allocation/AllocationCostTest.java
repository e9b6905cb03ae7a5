package dev.berth.integration.allocation;

import static dev.berth.Berth.cpu;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.berth.Allocation;
import dev.berth.Cluster;
import dev.berth.Command;
import dev.berth.Execution;
import dev.berth.testkit.ClusterTest;
import dev.berth.testkit.Login;
import dev.berth.testkit.TestCluster;
import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.awaitility.Awaitility;
import org.junit.jupiter.api.Test;

/**
 * What an allocation holds on the cluster. The property {@code cost.commands} makes a longer run.
 */
@ClusterTest
class AllocationCostTest {
  private static final int COMMANDS = Integer.getInteger("cost.commands", 120);
  private static final int THREADS = 12;

  /** Files of commands go 32 at a time, and each request under way keeps a few for the next. */
  private static final int MOST_FILES = 32 * 7 + THREADS * 6;

  private final TestCluster site;
  private final Login user;

  AllocationCostTest(TestCluster site) {
    this.site = site;
    this.user = site.newUser();
  }

  @Test
  void commandsLeakNoProcessFileOrDescriptor() {
    try (Cluster cluster = Cluster.connect(user.slurm());
        Allocation node = cluster.allocate(cpu(1).time("1h"))) {
      runCommands(node, 20);
      List<String> hosts = List.of("login", node.host());
      List<Held> before = hosts.stream().map(this::typical).toList();

      runCommands(node, COMMANDS);

      for (int i = 0; i < hosts.size(); i++) {
        Held earlier = before.get(i);
        String host = hosts.get(i);
        Awaitility.await()
            .atMost(Duration.ofMinutes(1))
            .untilAsserted(
                () -> {
                  Held now = held(host);
                  assertTrue(now.isWithin(earlier), host + " had " + earlier + ", and has " + now);
                });
        System.out.println(
            host + " after " + COMMANDS + " commands: " + typical(host) + ", from " + earlier);
      }
      node.close();
      Awaitility.await()
          .atMost(Duration.ofMinutes(1))
          .untilAsserted(() -> assertEquals(new Held(0, 0, 0), held(hosts.get(1))));
    }
  }

  private static void runCommands(Allocation node, int count) {
    ExecutorService threads = Executors.newFixedThreadPool(THREADS);
    try {
      IntStream.range(0, count)
          .mapToObj(i -> CompletableFuture.runAsync(() -> runCommand(node, i), threads))
          .toList()
          .forEach(CompletableFuture::join);
    } finally {
      threads.shutdownNow();
    }
  }

  private static void runCommand(Allocation node, int i) {
    switch (i % 20) {
      case 0 -> assertEquals("", node.start("cat").await().stdout());
      case 1 -> assertEquals("in", node.run(Command.of("cat").stdin("in")).stdout());
      case 2, 7, 12, 17 ->
          node.run(Command.of("true").timeout(Duration.ofHours(1)).secretEnv("A", "b")).orThrow();
      case 3 -> {
        Execution killed = node.start("sleep 600");
        killed.kill();
        assertEquals(143, killed.await().exitCode());
      }
      default -> assertEquals(i + "\n", node.run("echo", "" + i).stdout());
    }
  }

  private record Held(int processes, int descriptors, int files) {
    boolean isWithin(Held earlier) {
      return processes <= earlier.processes
          && descriptors <= earlier.descriptors
          && files <= MOST_FILES;
    }
  }

  /** One look may catch a request under way, or miss a process that is just being replaced. */
  private Held typical(String host) {
    return Stream.generate(() -> held(host))
        .limit(5)
        .sorted(Comparator.comparingInt(Held::descriptors))
        .toList()
        .get(2);
  }

  private Held held(String host) {
    String[] counts =
        site.exec(
                host,
                """
                pids=$(pgrep -u %1$s)
                echo $(wc -w <<<"$pids") \
                  $(for pid in $pids; do runuser -u %1$s ls /proc/$pid/fd; done 2>/dev/null | wc -l) \
                  $(find /tmp /dev/shm -user %1$s 2>/dev/null | wc -l)
                """
                    .formatted(user.user()))
            .strip()
            .split(" ", -1);
    return new Held(
        Integer.parseInt(counts[0]), Integer.parseInt(counts[1]), Integer.parseInt(counts[2]));
  }
}
