package dev.berth.integration.login;

import static dev.berth.ConnectionException.Kind.UNREACHABLE;
import static dev.berth.integration.login.Laptop.assertFails;
import static dev.berth.integration.login.Laptop.assertLogsIn;
import static dev.berth.integration.login.Laptop.run;
import static dev.berth.integration.login.Servers.CODES;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.berth.Profile;
import dev.berth.internal.transport.Channel;
import dev.berth.internal.transport.Connection;
import dev.berth.internal.transport.Transport;
import dev.berth.testkit.FaultyLink;
import dev.berth.testkit.Login;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.ServerSocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;

class SystemSshTest extends LoginTestBase {
  private static final String SHARED = "ControlMaster auto\nControlPath @/master";

  private void stopMaster() throws Exception {
    laptop.sh("ssh -F config0 -O exit cluster");
  }

  @Test
  void leavesAMasterBehindSoThatTenLoginsCostOnePush() throws Exception {
    Login account = Servers.twoFactor(cluster);
    Profile profile = laptop.profile("auto", account, SHARED, "ControlPersist 120");
    laptop.willAnswer(CODES.get(0));
    for (int i = 0; i < 10; i++) {
      assertLogsIn(account, laptop.transport(profile), true);
    }
    assertEquals(account.user(), laptop.sh("ssh -F config0 -o BatchMode=yes cluster id -un"));
    assertEquals(1, Servers.pushes(account));
    stopMaster();
  }

  @Test
  void borrowsTheUsersMasterAndNoticesWhenItGoes() throws Exception {
    try (FaultyLink link = cluster.login().link()) {
      Transport transport = laptop.transport("auto", link.login(), SHARED, "ControlPersist 120");
      laptop.sh("ssh -F config0 cluster true >/dev/null 2>&1");
      try (Connection connection = transport.connect(false)) {
        assertEquals("plain", run(connection, "id -un"));
        stopMaster();
        await().atMost(Duration.ofMinutes(1)).until(() -> !connection.isAlive());
      }
      assertEquals(1, link.connections());
    }
  }

  @Test
  void goesRoundAMasterThatLeadsNowhere() throws Exception {
    try (FaultyLink link = cluster.login().link()) {
      laptop.profile("auto", link.login(), SHARED, "ControlPersist 120");
      laptop.sh("ssh -F config0 cluster true >/dev/null 2>&1");
      link.stall();
      assertLogsIn(
          cluster.login(),
          laptop.transport("auto", cluster.login(), SHARED, "ControlPersist 120"),
          false);
    }
  }

  @Test
  void goesRoundAMasterThatHasNoSessionLeft() throws Exception {
    Login oneSession = Servers.strict(cluster);
    Transport transport = laptop.transport("auto", oneSession, SHARED, "ControlPersist 120");
    try (Connection first = transport.connect(false);
        Channel terminal = first.exec("echo; cat")) {
      assertEquals('\n', terminal.input().read());
      assertLogsIn(oneSession, transport, false);
    }
    stopMaster();
  }

  @Test
  void replacesASocketThatACrashLeftBehind() throws Exception {
    try (ServerSocketChannel dead = ServerSocketChannel.open(StandardProtocolFamily.UNIX)) {
      dead.bind(UnixDomainSocketAddress.of(folder.resolve("master")));
    }
    assertLogsIn(
        cluster.login(),
        laptop.transport("auto", cluster.login(), SHARED, "ControlPersist 120"),
        false);
    stopMaster();
  }

  @Test
  void endsItsOwnMasterAndLeavesNoFile() throws Exception {
    try (FaultyLink link = cluster.login().link()) {
      Path socket;
      try (Connection connection = laptop.transport("auto", link.login(), SHARED).connect(false)) {
        assertEquals("plain", run(connection, "id -un"));
        assertFalse(Files.exists(folder.resolve("master")));
        socket = ownSocket();
      }
      await()
          .atMost(Duration.ofMinutes(1))
          .until(() -> link.openConnections() == 0 && !Files.exists(socket.getParent()));
    }
  }

  private Path ownSocket() {
    return ProcessHandle.current()
        .descendants()
        .map(process -> List.of(process.info().arguments().orElse(new String[0])))
        .filter(words -> words.contains("-N") && words.contains(folder + "/config0"))
        .map(words -> Path.of(words.get(words.indexOf("-S") + 1)))
        .findFirst()
        .orElseThrow();
  }

  @Test
  void handsOverWhenTheServerOffersKerberos() throws Exception {
    Login typed = Servers.certified(cluster).as("typed");
    laptop.willAnswer(Login.PASSWORD);
    String anyHost = "UserKnownHostsFile @/known\nStrictHostKeyChecking accept-new";
    try (Connection connection =
        laptop.transport("auto", typed, anyHost, "GSSAPIAuthentication yes").connect(true)) {
      assertEquals("typed", run(connection, "id -un"));
      assertTrue(Files.exists(ownSocket()));
    }
  }

  @Test
  void handsOverWhenSshjLacksAnAlgorithm() throws Exception {
    String postQuantum = "KexAlgorithms sntrup761x25519-sha512@openssh.com";
    assertFails(UNREACHABLE, laptop.transport("sshj", cluster.login(), postQuantum));
    assertLogsIn(cluster.login(), laptop.transport("auto", cluster.login(), postQuantum), false);
  }
}
