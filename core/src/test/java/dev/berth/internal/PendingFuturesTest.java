package dev.berth.internal;

import static dev.berth.Berth.cpu;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.berth.Allocation;
import dev.berth.Cluster;
import dev.berth.Command;
import dev.berth.Execution;
import dev.berth.Grid;
import dev.berth.JobSpec;
import dev.berth.Profile;
import dev.berth.Sweep;
import dev.berth.SweepSpec;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.api.parallel.Isolated;

/** {@code -Dcommands=N} runs it with more commands. */
@Isolated("It counts the JVM's threads and processes.")
class PendingFuturesTest {
  private static final Duration PATIENCE = Duration.ofMinutes(2);
  private static final int FEW = 6;

  @Test
  void hundredsOfFuturesAndSubscriptionsTakeAFewThreadsAndProcesses(@TempDir Path work) {
    Profile profile = Profile.local().workDir(work.toString()).with("direct.cpus", "1");
    try (Cluster cluster = Cluster.connect(profile)) {
      Allocation held = cluster.allocate(cpu(1));
      Allocation queued = cluster.request(cpu(1));
      Sweep sweep = cluster.submit(SweepSpec.of(Grid.of("n", 1), at -> JobSpec.of(cpu(1), "true")));
      List<Execution> commands =
          Stream.generate(() -> cluster.login().start(Command.of("sleep", "600").stdin("")))
              .limit(Integer.getInteger("commands", 20))
              .toList();
      long threads = busyThreads();
      long processes = processes();

      List<CompletableFuture<?>> futures = new ArrayList<>();
      for (int n = 0; n < 200; n++) {
        futures.addAll(List.of(queued.onReady(), sweep.onExit()));
        cluster.onEvent(event -> {});
      }
      commands.forEach(command -> futures.addAll(List.of(command.onExit(), command.onExit())));
      // Commands are taken up in order, so all are waited for by the time that this one is done.
      assertThat(cluster.login().start(Command.of("cat")).onExit()).succeedsWithin(PATIENCE);

      await().atMost(PATIENCE).until(() -> busyThreads() <= threads + FEW);
      await().atMost(PATIENCE).until(() -> processes() <= processes + FEW);
      assertThat(futures).noneMatch(CompletableFuture::isDone);
      commands.forEach(Execution::kill);
      held.release();
      assertThat(queued.onReady()).succeedsWithin(PATIENCE);
      queued.release();
      assertThat(CompletableFuture.allOf(futures.toArray(CompletableFuture<?>[]::new)))
          .succeedsWithin(PATIENCE);
    }
  }

  /** Leaves out the pool's idle threads, which earlier tests may have left. */
  private static long busyThreads() {
    return Thread.getAllStackTraces().values().stream()
        .filter(
            stack -> Arrays.stream(stack).anyMatch(at -> at.getClassName().startsWith("dev.berth")))
        .count();
  }

  private static long processes() {
    return ProcessHandle.current().descendants().count();
  }
}
