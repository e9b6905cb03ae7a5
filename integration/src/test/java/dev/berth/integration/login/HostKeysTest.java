package dev.berth.integration.login;

import static dev.berth.ConnectionException.Kind.AUTHENTICATION;
import static dev.berth.ConnectionException.Kind.HOST_KEY;
import static dev.berth.integration.login.Laptop.assertFails;
import static dev.berth.integration.login.Laptop.assertLogsIn;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.berth.Prompt;
import dev.berth.internal.transport.Transport;
import dev.berth.testkit.Login;
import java.io.IOException;
import java.nio.file.Files;
import java.util.List;

class HostKeysTest extends LoginTestBase {
  private static final String OWN_FILE = "UserKnownHostsFile @/known";
  private static final String STRICT = "StrictHostKeyChecking yes";

  private void know(String... lines) throws IOException {
    Files.writeString(folder.resolve("known"), String.join("\n", lines));
  }

  private String hostKey(String type) {
    return cluster.exec("login", "cat /etc/ssh/ssh_host_" + type + "_key.pub").strip();
  }

  private String anotherKey() throws Exception {
    return laptop.sh("ssh-keygen -q -t ed25519 -N '' -f another; cat another.pub");
  }

  private static String name(Login login) {
    return "[127.0.0.1]:" + login.port();
  }

  @BothClients
  void asksAboutAnUnknownKeyAndAddsIt(String client) throws Exception {
    Login login = cluster.login();
    // OpenSSH 9.2 appends to a last line that has no line break.
    know("elsewhere " + anotherKey() + (client.equals("sshj") ? "" : "\n"));
    Transport transport = laptop.transport(client, login, OWN_FILE, "HashKnownHosts yes");
    assertFails(AUTHENTICATION, () -> transport.connect(false));
    laptop.willAnswer("no", "yes");
    assertFails(HOST_KEY, transport, "not accepted");
    assertLogsIn(login, transport, true);

    String fingerprint = laptop.sh("ssh-keygen -lf " + login.knownHosts() + " | cut -d' ' -f2");
    assertTrue(laptop.prompts.get(0).text().contains(fingerprint));
    assertEquals(List.of(Prompt.Kind.HOST_KEY, Prompt.Kind.HOST_KEY), laptop.asked());
    assertTrue(laptop.sh("ssh-keygen -f known -F '" + name(login) + "'").contains("|1|"));
    assertTrue(laptop.sh("ssh-keygen -f known -F elsewhere").contains("found"));
    assertLogsIn(login, laptop.transport(client, login, OWN_FILE, STRICT), false);
  }

  @BothClients
  void asksOnceEvenIfTheKeyCannotBeSaved(String client) throws Exception {
    Transport transport = laptop.transport(client, cluster.login(), "UserKnownHostsFile /dev/null");
    laptop.willAnswer("yes");
    assertLogsIn(cluster.login(), transport, true);
    assertLogsIn(cluster.login(), transport, false);
  }

  @BothClients
  void followsStrictHostKeyChecking(String client) throws Exception {
    Login login = cluster.login();
    assertFails(HOST_KEY, laptop.transport(client, login, OWN_FILE, STRICT), "unknown");
    assertLogsIn(
        login,
        laptop.transport(client, login, OWN_FILE, "StrictHostKeyChecking accept-new"),
        false);
    assertTrue(laptop.sh("cat known").startsWith(name(login) + " ssh-ed25519 "));
    assertEquals(List.of(), laptop.asked());
  }

  @BothClients
  void refusesAChangedKey(String client) throws Exception {
    Login login = cluster.login();
    know("# a comment", name(login) + " " + anotherKey());
    for (String policy : List.of("ask", "accept-new")) {
      Transport transport =
          laptop.transport(client, login, OWN_FILE, "StrictHostKeyChecking " + policy);
      assertFails(HOST_KEY, transport, "has changed", folder + "/known", "SHA256:");
    }
    // As in OpenSSH, "no" lets a key log in, but sends no password.
    assertLogsIn(
        login, laptop.transport(client, login, OWN_FILE, "StrictHostKeyChecking no"), true);
    assertFails(
        AUTHENTICATION,
        laptop.transport(client, login.as("typed"), OWN_FILE, "StrictHostKeyChecking no"));
    assertEquals(List.of(), laptop.asked());
  }

  @BothClients
  void asksTheServerForTheKindOfKeyThatIsKnown(String client) throws Exception {
    Login login = cluster.login();
    for (String type : List.of("rsa", "ecdsa")) {
      know("not a line", "|1|bad|salt ssh-rsa AAAA", "a,[127.0.0.?]:* " + hostKey(type) + "\r\n");
      assertLogsIn(login, laptop.transport(client, login, OWN_FILE, STRICT), false);
    }
  }

  @BothClients
  void asksForKeysInTheConfiguredOrder(String client) throws Exception {
    Login login = cluster.login();
    know(name(login) + " " + anotherKey(), name(login) + " " + hostKey("rsa"));
    for (String order : List.of("rsa-sha2-512,ssh-ed25519", "^rsa-sha2-256")) {
      String line = "HostKeyAlgorithms " + order;
      assertLogsIn(login, laptop.transport(client, login, OWN_FILE, STRICT, line), false);
    }
    String staleFirst = "HostKeyAlgorithms ssh-ed25519,rsa-sha2-512";
    assertFails(HOST_KEY, laptop.transport(client, login, OWN_FILE, STRICT, staleFirst), "changed");
  }

  @BothClients
  void mindsNegationsAndRevocations(String client) throws Exception {
    Login login = cluster.login();
    Transport transport = laptop.transport(client, login, OWN_FILE, STRICT);
    String key = hostKey("ed25519");
    know("elsewhere,!nowhere " + key, "*,!*127.0.0.1* " + key);
    assertFails(HOST_KEY, transport, "unknown");
    know(name(login) + " " + key, "@revoked * " + key);
    assertFails(HOST_KEY, transport, "revoked");
  }

  @BothClients
  void trustsACertificateOnlyForItsNameAndTime(String client) throws Exception {
    Login server = Servers.certified(cluster);
    String authority = Servers.file(cluster, "ca.pub").strip();
    String alias = "HostKeyAlias certified";
    String only = "HostKeyAlgorithms %s-cert-v01@openssh.com";
    know("@cert-authority * " + authority);
    Transport good = laptop.transport(client, server, OWN_FILE, STRICT, alias);
    assertLogsIn(server, good, false);
    assertLogsIn(
        server,
        laptop.transport(client, server, OWN_FILE, STRICT, alias, only.formatted("rsa-sha2-512")),
        false);
    assertFails(
        HOST_KEY,
        laptop.transport(
            client, server, OWN_FILE, STRICT, alias, only.formatted("ecdsa-sha2-nistp256")));
    assertFails(HOST_KEY, laptop.transport(client, server, OWN_FILE, STRICT, "HostKeyAlias other"));

    know("@cert-authority * " + anotherKey());
    assertFails(HOST_KEY, good);
    know("@cert-authority * " + authority, "@revoked * " + authority);
    assertFails(HOST_KEY, good, "revoked");
  }
}
