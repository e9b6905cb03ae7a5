package dev.berth.integration.login;

import static dev.berth.ConnectionException.Kind.AUTHENTICATION;
import static dev.berth.ConnectionException.Kind.HOST_KEY;
import static dev.berth.ConnectionException.Kind.LOST;
import static dev.berth.ConnectionException.Kind.UNKNOWN_HOST;
import static dev.berth.ConnectionException.Kind.UNREACHABLE;
import static dev.berth.integration.login.Laptop.assertFails;
import static dev.berth.integration.login.Laptop.assertLogsIn;
import static dev.berth.integration.login.Laptop.gate;
import static dev.berth.integration.login.Laptop.run;
import static dev.berth.integration.login.Servers.CODES;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.berth.ClusterException;
import dev.berth.Profile;
import dev.berth.internal.transport.Connection;
import dev.berth.internal.transport.Transport;
import dev.berth.spi.Sh;
import dev.berth.testkit.FaultyLink;
import dev.berth.testkit.Login;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Random;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class RoutesTest extends LoginTestBase {
  private static final String TO_GPU02 = "HostName gpu02\nPort 22\nUserKnownHostsFile @/known";

  private void know(String hosts) throws Exception {
    laptop.sh("echo '" + hosts + "' $(cut -d' ' -f2- " + cluster.login().knownHosts() + ") >known");
  }

  @BothClients
  void followsAChainOfJumpsAndChecksEveryHop(String client) throws Exception {
    Login login = cluster.login();
    Transport transport =
        laptop.transport(
            client,
            login,
            TO_GPU02,
            "ProxyJump gate,zsh@gpu01",
            gate(login),
            "Host gpu01\nUserKnownHostsFile @/known\nIdentityFile " + login.identityFile(),
            "Host *\nStrictHostKeyChecking yes");
    know("gpu02");
    assertFails(HOST_KEY, transport, "host key of gpu01");
    know("gpu0?");
    try (Connection connection = transport.connect(false)) {
      String gpu01 = cluster.exec("gpu01", "hostname -i").strip();
      assertEquals("gpu02 " + gpu01, run(connection, "echo $HOSTNAME ${SSH_CLIENT%% *}"));
    }
  }

  @BothClients
  void startsAJumpHostsSecondFactorOnlyForACaller(String client) throws Exception {
    Login jump = Servers.twoFactor(cluster);
    know("gpu02");
    Profile profile =
        laptop.profile(
            client,
            cluster.login(),
            TO_GPU02,
            "ProxyJump gate",
            gate(jump),
            "UserKnownHostsFile " + jump.knownHosts());
    Transport transport = laptop.transport(profile);
    laptop.willAnswer(CODES.get(0), CODES.get(1));
    assertLogsIn(cluster.login(), transport, true);
    assertEquals("127.0.0.1", laptop.prompts.get(0).host());
    assertFails(AUTHENTICATION, () -> transport.connect(false));
    assertEquals(1, Servers.pushes(jump));

    // The engine would try an UNREACHABLE host again and again, with a push each time.
    laptop.sh("sed -i 's/^Port 22$/Port 1/' config0");
    assertFails(LOST, transport, "gpu02", "refused");
  }

  @BothClients
  void saysThatAJumpHostForbidsForwarding(String client) throws Exception {
    Login jump = Servers.strict(cluster);
    Transport transport =
        laptop.transport(
            client,
            cluster.login(),
            TO_GPU02,
            "ProxyJump gate",
            gate(jump),
            "UserKnownHostsFile " + jump.knownHosts());
    assertFails(UNREACHABLE, transport, "gpu02", "prohibit");
  }

  @BothClients
  void runsAProxyCommandAndChecksTheRealName(String client) throws Exception {
    Login login = cluster.login();
    String proxy = "ProxyCommand ssh -F " + login.sshConfig() + " -W %h:%p cluster";
    know("gpu02");
    try (Connection connection = laptop.transport(client, login, TO_GPU02, proxy).connect(false)) {
      assertEquals("gpu02", run(connection, "echo $HOSTNAME"));
    }
    String failing = "ProxyCommand sh -c 'echo no tunnel to %h >&2'";
    assertFails(
        UNREACHABLE, laptop.transport(client, login, TO_GPU02, failing), "no tunnel to gpu02");
  }

  @BothClients
  void tellsAnUnknownNameFromNoRoute(String client) throws Exception {
    // No resolver is asked about a name with an empty label.
    assertFails(
        UNKNOWN_HOST,
        laptop.transport(client, cluster.login(), "HostName no..invalid"),
        "no..invalid");
    try (FaultyLink link = cluster.login().link()) {
      Profile profile =
          laptop
              .profile(client, link.login(), "ConnectTimeout 2")
              .with("vpn", "Start the campus VPN");
      link.refuse();
      assertFails(UNREACHABLE, laptop.transport(profile), "127.0.0.1", "Start the campus VPN");
      link.restore();
      link.stall();
      assertFails(UNREACHABLE, laptop.transport(profile), "Start the campus VPN");
    }
  }

  @BothClients
  void takesACutDuringTheLoginForNoRoute(String client) throws Exception {
    try (FaultyLink link = cluster.login().link()) {
      Transport transport = laptop.transport(client, link.login());
      // A login takes five replies at the least, of which two or three exchange keys.
      for (int reply : List.of(1, 2, 4, 5)) {
        AtomicInteger replies = new AtomicInteger();
        link.cutWhen(FaultyLink.Direction.FROM_CLUSTER, () -> replies.incrementAndGet() == reply);
        assertFails(UNREACHABLE, transport);
      }
    }
  }

  @BothClients
  void passesOverOptionsThatSuitOnlyATerminal(String client) throws Exception {
    Login login = cluster.login();
    Transport transport =
        laptop.transport(
            client,
            login,
            "RemoteCommand tmux attach",
            "RequestTTY force",
            "PermitLocalCommand yes",
            "LocalCommand touch @/ran",
            "LocalForward @/missing/socket localhost:22",
            "ExitOnForwardFailure yes",
            "LogLevel QUIET");
    assertLogsIn(login, transport, false);
    assertFalse(Files.exists(folder.resolve("ran")));
  }

  @Test
  void readsAConfigThatNotepadSaved() throws Exception {
    Profile profile = laptop.profile("auto", cluster.login());
    Path file = folder.resolve("config0");
    Files.writeString(file, Files.readString(file).replace("\n", "\r\n"), StandardCharsets.UTF_16);
    assertLogsIn(cluster.login(), laptop.transport(profile), false);
  }

  @Test
  void passesOnWhatSshSaysAboutABadConfig() throws Exception {
    Transport transport = laptop.transport("auto", cluster.login(), "Hots x");
    String message =
        assertThrows(ClusterException.class, () -> transport.connect(true)).getMessage();
    assertTrue(message.contains("line 2") && message.contains("hots"), message);
  }

  @ParameterizedTest
  @ValueSource(strings = {"plain", "noisy", "zsh", "fish"})
  void writesATerminalLineThatEveryLoginShellReads(String account) throws Exception {
    Random random = new Random(account.hashCode());
    String alphabet = "a '\"\\!$`*~#;&(){}%=\n";
    StringBuilder text = new StringBuilder("<");
    random.ints(120, 0, alphabet.length()).forEach(i -> text.append(alphabet.charAt(i)));
    Transport transport = laptop.transport("auto", cluster.login().as(account));
    String printed = laptop.sh(transport.terminalCommand("printf %s " + Sh.quote(text + ">")));
    assertTrue(printed.endsWith(text + ">"), printed);
  }
}
