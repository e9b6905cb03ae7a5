package dev.berth.integration.allocation;

import static dev.berth.Berth.cpu;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import dev.berth.Allocation;
import dev.berth.Cluster;
import dev.berth.ConnectionException;
import dev.berth.Execution;
import dev.berth.Job;
import dev.berth.testkit.ClusterTest;
import dev.berth.testkit.FaultyLink;
import dev.berth.testkit.Login;
import dev.berth.testkit.TestCluster;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** Commands over a real login that has few processes, or stays away for long. */
@ClusterTest
class CommandFaultsTest {
  private static final Duration PATIENCE = Duration.ofMinutes(1);

  private final ExecutorService threads = Executors.newCachedThreadPool();

  @AfterEach
  void stopThreads() {
    threads.shutdownNow();
  }

  // Bash would catch the signal, and drop it at the exec. A login's function runs before any exec.
  @Test
  void aCommandCannotLoseATermThatComesAsItStarts(TestCluster containers) {
    Login user = containers.newUser();
    user.exec(
        "echo 'caught() { while read -r a b; do [[ $a != SigCgt: ]] || echo $((0x$b >> 14 & 1)); done </proc/$BASHPID/status; }; export -f caught' >>~/.bash_profile");
    try (Cluster cluster = Cluster.connect(user.slurm());
        Allocation node = cluster.allocate(cpu(1))) {
      assertEquals("0\n", cluster.login().run("caught").stdout());
      assertEquals("0\n", node.run("caught").stdout());
    }
  }

  @Test
  void commandsTakeTurnsUnderAProcessLimitAndASubmitGetsThrough(TestCluster containers)
      throws Exception {
    Login user = containers.newUser();
    user.exec("echo 'ulimit -u 100' >>~/.bash_profile");
    try (Cluster cluster = Cluster.connect(user.slurm())) {
      assertEquals("100\n", cluster.login().run("ulimit -u").stdout());
      List<Future<String>> outputs =
          IntStream.range(0, 60)
              .mapToObj(
                  i ->
                      threads.submit(
                          () -> cluster.login().run("sleep 0.2; echo " + i + " | cat").toString()))
              .toList();
      Job job = cluster.submit(cpu(1), "echo submitted");

      for (int i = 0; i < outputs.size(); i++) {
        assertEquals("exit 0\n" + i, outputs.get(i).get());
      }
      assertEquals("submitted\n", job.await().stdout());
    }
  }

  @Test
  void aCommandOnANodeOutlivesAnOutageThatItsCallDoesNot(TestCluster containers) throws Exception {
    Login user = containers.newUser();
    try (FaultyLink link = user.link();
        Cluster cluster = Cluster.connect(link.login().slurm().with("outageTimeout", "3s"));
        Allocation node = cluster.allocate(cpu(1).time("10m"))) {
      String gated = "cd; echo ran >>runs; until [ -e go ]; do sleep 0.1; done; cat runs";
      Future<ConnectionException> failure =
          threads.submit(() -> assertThrows(ConnectionException.class, () -> node.run(gated)));
      await().atMost(PATIENCE).until(() -> !user.exec("cat ~/runs; true").isEmpty());

      link.refuse();
      link.cut();
      Execution command = failure.get().execution().orElseThrow();
      link.restore();

      await().atMost(PATIENCE).ignoreException(ConnectionException.class).until(command::isRunning);
      user.exec("touch ~/go");
      assertEquals("ran\n", command.await().orThrow().stdout());
    }
  }
}
