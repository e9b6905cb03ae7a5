package dev.berth.integration.login;

import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.berth.Profile;
import dev.berth.Prompter;
import dev.berth.internal.transport.Channel;
import dev.berth.internal.transport.ssh.SshTransports;
import dev.berth.testkit.FaultyLink;
import dev.berth.testkit.Login;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;

/** Logins of a whole program, which runs in a JVM of its own with no terminal. */
class ProgramTest extends LoginTestBase {
  /** Logs in and waits. Its shutdown hook uses the link, as the release of an allocation does. */
  static final class Program {
    public static void main(String[] arguments) throws IOException {
      Profile profile =
          Profile.ssh(Login.ALIAS).sshConfig(Path.of(arguments[1])).with("transport", arguments[0]);
      Channel channel =
          SshTransports.create(profile, Login.ALIAS, Prompter.terminal()).connect(true).exec("cat");
      Runtime.getRuntime().addShutdownHook(new Thread(() -> echo(channel, "released")));
      echo(channel, "connected");
      System.in.readAllBytes();
    }

    private static void echo(Channel channel, String word) {
      try {
        channel.output().write(word.getBytes(StandardCharsets.UTF_8));
        channel.output().flush();
        System.out.println(
            new String(channel.input().readNBytes(word.length()), StandardCharsets.UTF_8));
      } catch (IOException e) {
        System.out.println(e);
      }
    }
  }

  private Process start(String client, Login login) throws IOException {
    assumeTrue(Files.exists(Path.of("/usr/bin/setsid")), "There is no setsid.");
    laptop.profile(client, login);
    return new ProcessBuilder(
            // A test run that was started in the background hands on an ignored SIGINT.
            "env",
            "--default-signal=INT",
            "setsid",
            Path.of(System.getProperty("java.home"), "bin", "java").toString(),
            "-XX:TieredStopAtLevel=1",
            "-cp",
            System.getProperty("java.class.path"),
            Program.class.getName(),
            client,
            folder + "/config0")
        .redirectError(folder.resolve("errors").toFile())
        .start();
  }

  @BothClients
  void keepsTheLinkForShutdownHooksAfterCtrlC(String client) throws Exception {
    try (FaultyLink link = cluster.login().link()) {
      Process program = start(client, link.login());
      assertEquals("connected", program.inputReader().readLine());
      laptop.sh("kill -INT -- -" + program.pid());
      assertEquals("released", program.inputReader().readLine());
      assertEquals(130, program.waitFor());
      await().atMost(Duration.ofMinutes(1)).until(() -> link.openConnections() == 0);
    }
  }

  @Test
  void leavesNoSshBehindWhenItIsKilled() throws Exception {
    Process program = start("openssh", cluster.login());
    assertEquals("connected", program.inputReader().readLine());
    List<ProcessHandle> helpers = program.descendants().toList();
    assertFalse(helpers.isEmpty());
    program.destroyForcibly();
    // An ended process has no command, even while nobody has collected its exit code.
    await()
        .atMost(Duration.ofMinutes(1))
        .until(() -> helpers.stream().allMatch(helper -> helper.info().command().isEmpty()));
  }

  @Test
  void endsByItselfAndPrintsNothing() throws Exception {
    Process program = start("sshj", cluster.login());
    program.getOutputStream().close();
    assertEquals(List.of("connected", "released"), program.inputReader().lines().toList());
    assertEquals(0, program.waitFor());
    assertEquals("", laptop.sh("cat errors"));
  }

  @BothClients
  void saysHowToSupplyAPrompterWhenThereIsNoTerminal(String client) throws Exception {
    assertEquals(1, start(client, cluster.login().as("typed")).waitFor());
    String errors = laptop.sh("cat errors");
    assertTrue(errors.contains("no terminal") && errors.contains(".prompter("), errors);
  }
}
