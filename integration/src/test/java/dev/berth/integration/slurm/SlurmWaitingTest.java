package dev.berth.integration.slurm;

import static dev.berth.JobState.PENDING;
import static dev.berth.JobState.RUNNING;
import static dev.berth.JobState.SUCCEEDED;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.berth.Cluster;
import dev.berth.Grid;
import dev.berth.Job;
import dev.berth.JobSpec;
import dev.berth.Sweep;
import dev.berth.SweepSpec;
import dev.berth.integration.StartsEarly;
import dev.berth.testkit.ClusterTest;
import dev.berth.testkit.FaultyLink;
import dev.berth.testkit.TestCluster;
import dev.berth.testkit.contract.Contract;
import dev.berth.testkit.contract.SchedulerFixture;
import dev.berth.testkit.contract.SlurmFixture;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** What long waits cost and outlast, with the profile's default timings. */
@ClusterTest
@StartsEarly
class SlurmWaitingTest extends Contract {
  private static final Duration MINUTE = Duration.ofMinutes(1);

  @Override
  protected SchedulerFixture newFixture() {
    return new SlurmFixture(TestCluster.shared());
  }

  @Test
  void followsAHundredJobsWithAFewChannels() {
    try (Cluster cluster = Cluster.connect(fixture().profile())) {
      Grid grid = Grid.of("n", IntStream.range(0, 100).boxed().toList());
      Sweep sweep =
          cluster.submit(
              SweepSpec.of(
                      grid,
                      p -> JobSpec.of(SMALL.time("10m"), "echo " + p.get("n") + "; sleep 600"))
                  .maxParallel(3));
      List<String> lines = new CopyOnWriteArrayList<>();
      CompletableFuture<?>[] followers =
          sweep.jobs().stream()
              .map(job -> job.followAsync(lines::add))
              .toArray(CompletableFuture<?>[]::new);
      await().until(() -> lines.size() == 3);
      await().until(() -> sweep.counts().equals(Map.of(RUNNING, 3, PENDING, 97)));
      String channels = fixture().exec("ps -o pid= --ppid \"$(pgrep -d, -u $UID '^sshd')\"");
      assertTrue(channels.lines().count() <= 8, channels);
      assertEquals(List.of("0", "1", "2"), lines.stream().sorted().toList());
      sweep.cancel();
      CompletableFuture.allOf(followers).orTimeout(PATIENCE.toSeconds(), TimeUnit.SECONDS).join();
      assertEquals(3, lines.size());
    }
  }

  @Test
  void submitsThroughAnOutageOfAMinute() {
    FaultyLink link = fixture().link();
    try (Cluster cluster = Cluster.connect(fixture().linkedProfile())) {
      link.refuse();
      link.cut();
      CompletableFuture<Job> submitted =
          CompletableFuture.supplyAsync(
              () -> cluster.submit(SMALL, "echo ran >>" + file("runs")),
              task -> new Thread(task).start());
      await().during(MINUTE).untilAsserted(() -> assertFalse(submitted.isDone()));
      link.restore();

      assertEnds(SUCCEEDED, submitted.join());
      assertEquals(List.of("ran"), lines("runs"));
    }
  }
}
