package dev.berth.testkit;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.util.Map;
import org.junit.jupiter.api.Test;

@ClusterTest
class TestClusterTest {
  @Test
  void everyKeyAccountLogsInToItsOwnShell(TestCluster cluster) throws Exception {
    var shells = Map.of("plain", "bash", "noisy", "tcsh", "zsh", "zsh", "fish", "fish");
    for (var account : shells.entrySet()) {
      String output = ssh(cluster.login().as(account.getKey()), "echo $SHELL");
      assertTrue(output.endsWith("/" + account.getValue() + "\n"), output);
    }
  }

  @Test
  void aNewUserHasAnEmptyQueueAndGetsAGpu(TestCluster cluster) {
    Login user = cluster.newUser();
    assertNotEquals(user.user(), cluster.newUser().user());
    assertEquals("", user.exec("squeue --me -h"));
    String output = user.exec("srun --gres=gpu:1 sh -c 'echo $(hostname) $CUDA_VISIBLE_DEVICES'");
    assertTrue(output.matches("gpu0[12] [01]\n"), output);
  }

  @Test
  void aFurtherServerTakesItsSettingsAndIsShared(TestCluster cluster) throws Exception {
    Login server = cluster.sshd("SetEnv SERVER=further");
    assertEquals("further\n", ssh(server, "echo $SERVER"));
    assertEquals(server.port(), cluster.sshd("SetEnv SERVER=further").port());
    var refusal = assertThrows(IllegalStateException.class, () -> cluster.sshd("Colour blue"));
    assertTrue(refusal.getMessage().contains("Bad configuration option"), refusal.getMessage());
  }

  @Test
  void theSecondSubmitHostRunsJobsInTheSamePool(TestCluster cluster) throws Exception {
    assumeTrue(cluster.hasCondor());
    String output =
        ssh(
            cluster.secondSubmitHost().as(cluster.newUser().user()),
            "condor_submit -terse executable=/bin/hostname output=out log=log -queue 1 </dev/null >/dev/null"
                + " && condor_wait -wait 300 log >/dev/null && hostname && cat out");
    assertTrue(output.matches("submit2\ngpu0[12]\n"), output);
  }

  @Test
  void aFailedCommandThrowsWithItsOutput(TestCluster cluster) {
    var failure =
        assertThrows(
            IllegalStateException.class, () -> cluster.exec("gpu02", "hostname >&2; exit 3"));
    assertTrue(
        failure.getMessage().matches("(?s).*exited with 3.*\ngpu02\n"), failure.getMessage());
  }

  @Test
  void aCallOnTheLoginNodeGetsItsOwnOutputAndNoInput(TestCluster cluster) {
    Login user = cluster.newUser();
    assertThat(user.exec("mkfifo go done; (: <go; echo late; : >done) & cat")).isEmpty();
    assertThat(user.exec(": >go; : <done; echo \"é's\"; echo")).isEqualTo("é's\n\n");
    assertThat(cluster.exec("login", "seq 100000").lines()).hasSize(100_000);
    assertThatThrownBy(() -> user.exec("echo out; echo err >&2; exit 3"))
        .hasMessageContaining("exited with 3")
        .hasMessageEndingWith("\nout\nerr\n");
  }

  @Test
  void theSharedClusterRefusesFaults(TestCluster cluster) {
    assertThrows(IllegalStateException.class, cluster::faults);
  }

  @Test
  void aLinkLeadsToTheSameAccount(TestCluster cluster) throws Exception {
    try (FaultyLink link = cluster.login().as("zsh").link()) {
      assertEquals("zsh\n", ssh(link.login(), "id -un"));
      assertEquals(1, link.connections());
    }
  }

  static String ssh(Login login, String command) throws Exception {
    String config = login.sshConfig().toString();
    Process ssh =
        new ProcessBuilder("ssh", "-n", "-F", config, "-oBatchMode=yes", Login.ALIAS, command)
            .redirectErrorStream(true)
            .start();
    String output = new String(ssh.getInputStream().readAllBytes(), UTF_8);
    assertEquals(0, ssh.waitFor(), output);
    return output;
  }
}
