package dev.berth.examples;

import static dev.berth.Berth.gpu;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.berth.Allocation;
import dev.berth.Cluster;
import dev.berth.testkit.ClusterTest;
import dev.berth.testkit.Login;
import dev.berth.testkit.TestCluster;
import org.junit.jupiter.api.Test;

/** Also an example: this is all that a test of your own program needs, with berth-testkit. */
@ClusterTest
class GpuTopTest {
  @Test
  void showsWhoHoldsAGpu(TestCluster containers) {
    Login login = containers.newUser();
    try (Cluster cluster = Cluster.connect(login.slurm());
        Allocation node = cluster.allocate(gpu(1))) {
      String screen = GpuTop.screen(cluster);

      String row = node.host() + " .* #[#.] .*\\b" + login.user() + "\\b.*";
      assertTrue(screen.lines().anyMatch(line -> line.matches(row)), screen);
      assertTrue(screen.contains("RUNNING"), screen);
    }
  }
}
