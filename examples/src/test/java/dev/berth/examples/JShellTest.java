package dev.berth.examples;

import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.berth.testkit.ClusterTest;
import dev.berth.testkit.Login;
import dev.berth.testkit.TestCluster;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.UUID;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

@ClusterTest
class JShellTest {
  private static final String CTRL_C = "\003";

  private final Login login;
  private final String mark = UUID.randomUUID().toString();

  JShellTest(TestCluster cluster) {
    login = cluster.login().as("typed");
  }

  /** One session holds every step, because JShell is slow to start. */
  @Test
  void aSessionHidesThePasswordSurvivesCtrlCAndReleasesOnExit(@TempDir Path folder)
      throws IOException {
    Files.writeString(
        folder.resolve("profiles.json"),
        "{profiles: {lab: {host: '%s', sshConfig: '%s', scheduler: 'slurm', 'options.slurm.comment': '%s'}}}"
            .formatted(Login.ALIAS, login.sshConfig(), mark));
    try (JShellTerminal shell = new JShellTerminal(folder)) {
      logsInAfterGivingUpOnce(shell);
      printsValuesInFull(shell);
      withdrawsAPendingAllocation(shell);
      runsWhatWasTyped(shell, folder);

      assertShows(shell.evaluate("var node = cluster.allocate(cpu(1).time(\"10m\"))"), "gpu0");
      assertShows(shell.evaluate("node.run(\"echo $((6 * 7))-on-$(hostname)\")"), "42-on-gpu0");
      endsARunningCommand(shell);
      shell.evaluate(
          "List.of(node.job(), node.files(), cluster.login(), cluster.files(), cluster.queue(), cluster.storage())");
      assertTrue(isQueued());
      assertFalse(shell.all().matches("(?s).*\\w@\\p{XDigit}{6,8}\\b.*"), shell.all());
      shell.enter("/exit");
      awaitEmptyQueue();
    }
  }

  private static void logsInAfterGivingUpOnce(JShellTerminal shell) throws IOException {
    shell.enter("Cluster.connect(\"lab\")");
    shell.awaitQuestion("assword");
    shell.type(CTRL_C);
    shell.awaitPrompt();

    shell.enter("var cluster = Cluster.connect(\"lab\")");
    shell.awaitQuestion("assword");
    shell.type(Login.PASSWORD + "\r");
    assertShows(shell.awaitPrompt(), "cluster ==> ");
    assertFalse(shell.all().contains(Login.PASSWORD.substring(2, 7)), shell.all());
  }

  private static void printsValuesInFull(JShellTerminal shell) throws IOException {
    assertShows(shell.evaluate("var nodes = cluster.availability()"), "\nNODE ", "rtx6000");
    assertShows(shell.evaluate("\"ab\".repeat(1500)"), "ab".repeat(1500));
    assertShows(shell.evaluate("int f() { return g(); }"), "created f", "g()");
    assertShows(shell.evaluate("f()"), "cannot use f");
  }

  private static void runsWhatWasTyped(JShellTerminal shell, Path folder) throws IOException {
    shell.evaluate(
        "var jvm = Jvm.on(Cluster.connect(Profile.local().workDir(\"%s/work\")))"
            .formatted(folder));
    shell.evaluate("int factor = 6");
    shell.evaluate("int scaled(int n) { return factor * n; }");
    assertShows(shell.evaluate("jvm.submit(cpu(1), () -> scaled(7)).get()"), "==> 42");
    shell.evaluate("var pool = jvm.pool(cpu(1), 1)");
    assertShows(shell.evaluate("pool.submit(() -> scaled(7)).get()"), "==> 42");
    shell.evaluate("int scaled(int n) { return factor + n; }");
    assertShows(shell.evaluate("pool.submit(() -> scaled(7)).get()"), "==> 13");
    assertShows(shell.evaluate("pool.submit(() -> nodes.toString() + cluster)"), "IllegalArgument");
    shell.evaluate("pool.close()");
  }

  private void withdrawsAPendingAllocation(JShellTerminal shell) throws IOException {
    shell.enter("cluster.allocate(cpu(1).option(\"slurm\", \"begin\", \"now+1hour\"))");
    shell.awaitText("BeginTime");
    assertTrue(isQueued());
    shell.type(CTRL_C);
    shell.awaitPrompt();
    awaitEmptyQueue();
  }

  private void endsARunningCommand(JShellTerminal shell) throws IOException {
    shell.enter("node.run(\"echo $$ >~/%s; exec sleep 600\")".formatted(mark));
    await()
        .atMost(JShellTerminal.PATIENCE)
        .until(() -> !login.exec("cat " + mark + " || true").isEmpty());
    shell.type(CTRL_C);
    shell.awaitPrompt();
    String awaitItsEnd = "while kill -0 $(<~/%s); do sleep 0.2; done".formatted(mark);
    assertShows(shell.evaluate("node.run(\"" + awaitItsEnd + "\")"), "exit 0");
  }

  private boolean isQueued() {
    return login.exec("squeue --me -h -o %k").contains(mark);
  }

  private void awaitEmptyQueue() {
    await()
        .atMost(JShellTerminal.PATIENCE)
        .pollInterval(Duration.ofSeconds(1))
        .until(() -> !isQueued());
  }

  private static void assertShows(String screen, String... words) {
    for (String word : words) {
      assertTrue(screen.contains(word), word + " in:\n" + screen);
    }
  }
}
