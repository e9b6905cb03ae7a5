package dev.berth.examples;

import static dev.berth.Berth.cpu;
import static dev.berth.Berth.gpu;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.berth.Allocation;
import dev.berth.Cluster;
import dev.berth.Job;
import dev.berth.JobState;
import dev.berth.Profile;
import dev.berth.testkit.ClusterTest;
import dev.berth.testkit.Login;
import dev.berth.testkit.TestCluster;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletionException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

@ClusterTest
class FirstFreeNodeTest {
  private static final Duration PATIENCE = Duration.ofMinutes(3);

  private final Transcript said = new Transcript();
  @TempDir Path folder;

  private Cluster machineWithOneCpu() {
    return Cluster.connect(Profile.local().workDir(folder.toString()).with("direct.cpus", "1"));
  }

  private static List<JobState> states(Cluster cluster) {
    return cluster.jobs().stream().map(Job::state).toList();
  }

  @Test
  void takesOneNodeAndReleasesTheOthersThoughAClusterRefuses(TestCluster containers) {
    Login user = containers.newUser();
    Login other = containers.newUser();
    try (Cluster refusing = machineWithOneCpu();
        Cluster first = Cluster.connect(user.slurm());
        Cluster second = Cluster.connect(containers.hasCondor() ? other.condor() : other.slurm());
        Allocation node =
            FirstFreeNode.race(List.of(refusing, first, second), cpu(2), PATIENCE, said.out)) {
      Cluster loser = first.jobs().contains(node.job()) ? second : first;

      await().atMost(PATIENCE).until(() -> states(loser).equals(List.of(JobState.CANCELLED)));
      assertEquals("won\n", node.run("echo won").stdout());
      said.expect("direct.* is out: .*CPU");
    }
  }

  @Test
  void failsIfEveryClusterRefuses() {
    try (Cluster cluster = machineWithOneCpu()) {
      Exception error =
          assertThrows(
              CompletionException.class,
              () -> FirstFreeNode.race(List.of(cluster), gpu(64), PATIENCE, said.out));

      assertTrue(error.getMessage().contains("No cluster grants"), error::getMessage);
    }
  }

  @Test
  void releasesARequestThatIsMadeAfterTheRaceHasEnded() {
    try (Cluster cluster = machineWithOneCpu()) {
      Allocation held = cluster.allocate(cpu(1));

      assertThrows(
          CompletionException.class,
          () -> FirstFreeNode.race(List.of(cluster), cpu(1), Duration.ZERO, said.out));

      await().atMost(PATIENCE).until(() -> states(cluster).contains(JobState.CANCELLED));
      assertEquals(JobState.RUNNING, held.job().state());
    }
  }
}
