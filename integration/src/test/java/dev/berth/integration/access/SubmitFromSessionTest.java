package dev.berth.integration.access;

import static dev.berth.Berth.cpu;
import static dev.berth.integration.access.OpenSsh.PATIENCE;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.berth.Allocation;
import dev.berth.Cluster;
import dev.berth.SshAccess;
import dev.berth.testkit.ClusterTest;
import dev.berth.testkit.Login;
import dev.berth.testkit.TestCluster;
import org.junit.jupiter.api.Test;

@ClusterTest
class SubmitFromSessionTest {
  @Test
  void aJobOnTheSameNodeOutlivesTheAllocation(TestCluster lab) throws Exception {
    Login user = lab.newUser();
    try (Cluster cluster = Cluster.connect(AccessTestBase.named(user, user.slurm()))) {
      Allocation node = cluster.allocate(cpu(1));
      SshAccess access = node.ssh();
      String job = "touch began; until [ -e go ]; do sleep 0.2; done";
      String id =
          OpenSsh.exec(access, "sbatch --parsable -t 5 -w $(hostname) --wrap '" + job + "'")
              .strip();
      await().atMost(PATIENCE).until(() -> cluster.files().exists("began"));

      node.release();
      await().atMost(PATIENCE).until(() -> user.exec("squeue --me -ho %i").lines().count() < 2);
      user.exec("touch go");

      await().atMost(PATIENCE).until(() -> user.exec("squeue --me -h").isEmpty());
      assertEquals("COMPLETED", user.exec("squeue -t all -ho %T -j " + id).strip());
    }
  }
}
