package dev.berth.integration.access;

import static dev.berth.Berth.cpu;
import static dev.berth.integration.access.AccessTestBase.named;
import static dev.berth.integration.access.OpenSsh.PATIENCE;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.berth.Allocation;
import dev.berth.Cluster;
import dev.berth.Execution;
import dev.berth.JobState;
import dev.berth.SshAccess;
import dev.berth.integration.StartsEarly;
import dev.berth.testkit.ClusterTest;
import dev.berth.testkit.Login;
import dev.berth.testkit.TestCluster;
import java.io.IOException;
import java.time.Duration;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Each kind of work holds the allocation, and an editor's chatter does not once the work stops. */
@ClusterTest
@StartsEarly
class IdleEditorTest {
  /** A terminal's times move in steps of 8 seconds. */
  private static final Duration IDLE = Duration.ofSeconds(16);

  private static final Duration PACE = Duration.ofMillis(500);
  private static final String UNTIL_STOP = "until [ -e stop ]; do %s; sleep 0.5; done";
  private static final String THIRD_OF_A_CPU =
      """
      python3 -c 'import os, time
      start = time.monotonic()
      while not os.path.exists("stop"):
          if time.process_time() > (time.monotonic() - start) / 3: time.sleep(0.05)
      ' >/dev/null 2>&1 &""";

  enum Work {
    TYPING("-tt", "stty -echo; echo ready; cat >/dev/null", 1),
    EDITING("-T", "echo ready; cat >/dev/null", 1000),
    OUTPUT("-T", "echo ready; " + UNTIL_STOP.formatted("echo step") + "; cat", 0),
    LOGGING("-T", "echo ready; " + UNTIL_STOP.formatted("echo step >&2") + "; cat", 0),
    COMPUTING("-T", "setsid " + THIRD_OF_A_CPU + " echo ready", 0),
    // A process that sets its title shows no variables either.
    COMPUTING_WITH_NO_VARIABLES("-T", "env -i " + THIRD_OF_A_CPU + " echo ready", 0);

    final String option;
    final String command;
    final int keys;

    Work(String option, String command, int keys) {
      this.option = option;
      this.command = command;
      this.keys = keys;
    }
  }

  @ParameterizedTest
  @EnumSource
  void holdsTheAllocationOnlyWhileThereIs(Work work, TestCluster lab) throws Exception {
    Login user = lab.newUser();
    try (Cluster cluster = Cluster.connect(named(user, user.direct()).idleTimeout(IDLE));
        Allocation node = cluster.allocate(cpu(1))) {
      // A login counts as use only once it has succeeded, which may take long on a busy machine.
      Execution setUp = node.start("sleep 600");
      try (SshAccess access = node.ssh();
          OpenSsh editor = editor(access);
          OpenSsh idleTerminal = OpenSsh.terminal(access);
          OpenSsh session =
              OpenSsh.start("ssh", access, work.option, access.host(), work.command)) {
        idleTerminal.expect("\\$ ");
        session.expect("ready");
        setUp.kill();
        setUp.await();
        await()
            .pollInterval(PACE)
            .during(IDLE.plusSeconds(10))
            .atMost(PATIENCE)
            .failFast(() -> node.job().state().isFinal())
            .until(() -> session.type("\n".repeat(work.keys)) != null);

        user.exec("touch stop");
        await()
            .pollInterval(PACE)
            .atMost(PATIENCE)
            .until(() -> chatter(editor) && node.job().state().isFinal());
        assertEquals(JobState.SUCCEEDED, node.job().state());
      }
    }
  }

  /** Like Remote-SSH's script, it prints a space now and then. */
  private static OpenSsh editor(SshAccess access) throws IOException {
    String script = "while sleep 5; do printf ' '; done & cat >/dev/null";
    return OpenSsh.start("ssh", access, "-oServerAliveInterval=1", access.host(), script);
  }

  private static boolean chatter(OpenSsh editor) {
    try {
      editor.type("keep-alive\n");
    } catch (IOException endedWithTheAllocation) {
      editor.close();
    }
    return true;
  }
}
