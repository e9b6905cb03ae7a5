package dev.berth.testkit;

import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofSeconds;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.berth.testkit.Faults.Daemon;
import org.junit.jupiter.api.Test;

@Disruptive
class FaultsTest {
  @Test
  void daemonsFreezeAndComeBack(TestCluster cluster) throws Exception {
    assumeTrue(cluster.hasCondor());
    for (Daemon daemon : Daemon.values()) {
      cluster.faults().pause(daemon);
    }
    assertEquals(
        "condor_schedd\nslurmctld\nslurmdbd\nsshd\n",
        cluster.exec("login", "ps -eo state,comm | awk '$1 == \"T\" { print $2 }' | sort -u"));
    cluster.faults().restore();
    for (Daemon daemon : Daemon.values()) {
      cluster.faults().restart(daemon);
    }
    assertEquals(
        "gpu01\n",
        TestClusterTest.ssh(
            cluster.login(), "condor_q >/dev/null && srun --quiet -w gpu01 hostname"));
  }

  @Test
  void aKilledNodeFailsItsJobAndWorksOnceRevived(TestCluster cluster) {
    Login user = cluster.login();
    String id = user.exec("sbatch --parsable --no-requeue -w gpu02 --wrap 'sleep 600'").strip();
    awaitState(user, id, "RUNNING");
    cluster.faults().killNode("gpu02");
    awaitState(user, id, "NODE_FAIL");
    assertEquals("", cluster.exec("gpu02", "pgrep -u plain || true"));
    cluster.faults().reviveNode("gpu02");
    assertEquals("gpu02\n", user.exec("srun -w gpu02 hostname"));
  }

  @Test
  void jobsRunWithoutAccounting(TestCluster cluster) {
    Login user = cluster.login();
    cluster.faults().accounting(false);
    var refusal = assertThrows(IllegalStateException.class, () -> user.exec("sacct"));
    assertTrue(refusal.getMessage().contains("storage is disabled"), refusal.getMessage());
    assertEquals("0\n", user.exec("srun --gres=gpu:1 printenv CUDA_VISIBLE_DEVICES"));
    cluster.faults().accounting(true);
    awaitState(user, user.exec("sbatch --parsable --wrap true").strip(), "COMPLETED");
  }

  private static void awaitState(Login user, String id, String state) {
    await()
        .atMost(ofMinutes(2))
        .pollInterval(ofSeconds(1))
        .until(() -> user.exec("sacct -nXPo state -j " + id).strip(), state::equals);
  }
}
