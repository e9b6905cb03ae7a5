package dev.berth.integration.notebook;

import static dev.berth.Berth.cpu;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.berth.Allocation;
import dev.berth.Cluster;
import dev.berth.ClusterException;
import dev.berth.Execution;
import dev.berth.JobState;
import dev.berth.Notebook;
import dev.berth.integration.StartsEarly;
import dev.berth.testkit.ClusterTest;
import dev.berth.testkit.FaultyLink;
import dev.berth.testkit.Login;
import dev.berth.testkit.TestCluster;
import java.time.Duration;
import org.awaitility.core.ConditionFactory;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** Which kernels keep an allocation from idling out. */
@ClusterTest
@StartsEarly
class KernelUseTest {
  private static final Duration PATIENCE = Duration.ofMinutes(3);
  private static final Duration IDLE = Duration.ofSeconds(12);
  private static final String SILENT_CELL =
      "print(flush=True); import os; os.system('until [ -e stop ]; do sleep 1; done')";

  private final Login user;
  private final FaultyLink link;
  private final Cluster cluster;
  private final Allocation node;
  private final Execution setUp;
  private final Notebook notebook;
  private final JupyterClient client;

  KernelUseTest(TestCluster lab) {
    user = lab.newUser();
    link = user.link();
    cluster = Cluster.connect(link.login().slurm().idleTimeout(IDLE));
    node = cluster.allocate(cpu(1).time("10m"));
    setUp = node.start("sleep 600");
    notebook = node.jupyter();
    client = new JupyterClient(notebook);
  }

  @AfterEach
  void close() {
    link.restore();
    try (link) {
      cluster.close();
    }
  }

  @Test
  void aSilentCellCountsWithNoClientAndAnEditorThatPollsDoesNot() throws Exception {
    String kernel = client.startKernel();
    client.firstLine(kernel, "print()");
    // Berth looks at its kernels several times meanwhile, so it sees the next cell begin.
    node.run("sleep 4");
    client.firstLine(kernel, SILENT_CELL);
    client.poll(kernel);
    setUp.kill();
    link.refuse();
    link.cut();
    assertKept();

    link.restore();
    eventually().ignoreExceptions().untilAsserted(() -> client.poll(kernel));
    user.exec("touch stop");
    eventually()
        .ignoreExceptions()
        .until(
            () -> {
              if (node.job().state().isFinal()) {
                return true;
              }
              client.get("api/kernels");
              client.poll(kernel);
              return false;
            });
    assertIdlesOut();
  }

  @Test
  void aCellThatBeganUnseenCountsUntilItsKernelDies() throws Exception {
    // While Berth's launcher is stopped, it misses the start of the kernel and of the cell.
    String launcher = node.run("pgrep -n -u $USER -f 'berth-read[y]'").orThrow().stdout().strip();
    node.run("kill -STOP " + launcher).orThrow();
    String kernel = client.startKernel();
    String pid = client.firstLine(kernel, "import os; print(os.getpid(), end=''); " + SILENT_CELL);
    client.poll(kernel);
    node.run("kill -CONT " + launcher).orThrow();
    setUp.kill();
    assertKept();

    node.run("kill -KILL " + pid).orThrow();
    assertIdlesOut();
  }

  @Test
  void aThreadThatComputesCountsAfterItsCellHasEnded() throws Exception {
    // Hashing frees Python's lock, so eight threads get their 30% of a CPU on a busy machine too.
    String cell =
        """
        import hashlib, os, threading, time
        started, used = time.monotonic(), time.process_time()
        def train():
            while not os.path.exists('stop'):
                if time.process_time() - used < 0.3 * (time.monotonic() - started):
                    hashlib.sha256(bytes(1 << 20))
                else:
                    time.sleep(0.1)
        for _ in range(8): threading.Thread(target=train).start()
        print()
        """;
    client.firstLine(client.startKernel(), cell);
    setUp.kill();
    assertKept();

    user.exec("touch stop");
    assertIdlesOut();
  }

  private void assertKept() {
    eventually()
        .during(IDLE.multipliedBy(2))
        .untilAsserted(() -> assertEquals("RUNNING\n", user.exec("squeue --me -h -o %T")));
  }

  private void assertIdlesOut() {
    assertEquals(JobState.SUCCEEDED, node.job().await(PATIENCE).state());
    String message = assertThrows(ClusterException.class, notebook::await).getMessage();
    assertTrue(message.contains("idle"), message);
  }

  private static ConditionFactory eventually() {
    return await().atMost(PATIENCE).pollInterval(Duration.ofSeconds(2));
  }
}
