package dev.berth.integration.login;

import static dev.berth.ConnectionException.Kind.AUTHENTICATION;
import static dev.berth.Prompt.Kind.PASSPHRASE;
import static dev.berth.integration.login.Laptop.assertFails;
import static dev.berth.integration.login.Laptop.assertLogsIn;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.berth.Profile;
import dev.berth.internal.transport.Transport;
import dev.berth.testkit.Login;
import java.nio.file.Files;
import java.security.Security;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;

class KeysTest extends LoginTestBase {
  private Login trusting(String... keys) throws Exception {
    Login account = cluster.newUser();
    String lines = laptop.sh("for key in " + String.join(" ", keys) + "; do cat $key.pub; done");
    account.exec("mkdir -m 700 .ssh; echo '" + lines + "' >.ssh/authorized_keys");
    return account;
  }

  @BothClients
  void logsInWithEachKindOfKey(String client) throws Exception {
    laptop.sh(
        """
        new() { ssh-keygen -q -N '' -f "$@"; }
        new ed -t ed25519; new p256 -t ecdsa; new p521 -t ecdsa -b 521; new rsa -t rsa -b 2048
        new rsa-pem -t rsa -b 2048 -m PEM; new p384-pem -t ecdsa -b 384 -m PEM; new pkcs8 -t ecdsa -m PKCS8
        """);
    String[] keys = {"ed", "p256", "p521", "rsa", "rsa-pem", "p384-pem", "pkcs8"};
    Login account = trusting(keys);
    laptop.sh("rm *.pub");
    for (String key : keys) {
      assertLogsIn(account, laptop.transport(client, account, "IdentityFile @/" + key), false);
    }
  }

  @BothClients
  void asksForAPassphraseOnceAndOnlyForAKeyThatWorks(String client) throws Exception {
    laptop.sh(
        "for key in other mine; do ssh-keygen -q -a 1 -t ed25519 -N $'s\\303\\251same ouvre' -f $key; done");
    Login account = trusting("mine");
    Transport transport =
        laptop.transport(client, account, "IdentityFile @/other", "IdentityFile @/mine");
    assertFails(AUTHENTICATION, () -> transport.connect(false));

    laptop.willAnswer("wrong", "sésame ouvre");
    assertLogsIn(account, transport, true);
    assertLogsIn(account, transport, false);
    assertEquals(List.of(PASSPHRASE, PASSPHRASE), laptop.asked());
    assertTrue(laptop.prompts.stream().allMatch(prompt -> prompt.text().contains("mine")));
  }

  @BothClients
  void opensEncryptedKeysInOlderFormats(String client) throws Exception {
    laptop.sh(
        "for format in PEM PKCS8; do ssh-keygen -q -t ecdsa -m $format -N sesame -f $format; done");
    Login account = trusting("PEM", "PKCS8");
    laptop.sh("rm PEM.pub");
    for (String key : List.of("PEM", "PKCS8")) {
      laptop.willAnswer("sesame");
      assertLogsIn(account, laptop.transport(client, account, "IdentityFile @/" + key), true);
    }
  }

  @BothClients
  void usesTheAgentAndOffersConfiguredKeysFirst(String client) throws Exception {
    laptop.sh(
        """
        for key in 1 2 3 4; do ssh-keygen -q -t ed25519 -N '' -f $key; done
        ssh-keygen -q -t rsa -b 2048 -N '' -f mine
        """);
    Login account = trusting("mine");
    Login threeTries = Servers.strict(cluster).as(account.user());
    Process agent =
        new ProcessBuilder("ssh-agent", "-D", "-a", folder + "/agent")
            .redirectOutput(ProcessBuilder.Redirect.DISCARD)
            .start();
    try {
      await().atMost(Duration.ofMinutes(1)).until(() -> Files.exists(folder.resolve("agent")));
      laptop.sh(
          "SSH_AUTH_SOCK=agent ssh-add -q 1 2 3 4 mine; ssh-keygen -q -a 1 -p -N locked -f mine");
      String useAgent = "IdentityAgent @/agent";
      String none = "IdentityFile none";

      assertLogsIn(account, laptop.transport(client, account, useAgent, none), false);
      assertLogsIn(
          account, laptop.transport(client, threeTries, useAgent, "IdentityFile @/mine"), false);
      assertLogsIn(
          account,
          laptop.transport(client, threeTries, useAgent, "IdentityFile @/mine.pub"),
          false);
      assertFails(AUTHENTICATION, laptop.transport(client, threeTries, useAgent, none), "Too many");
      Transport only =
          laptop.transport(client, account, useAgent, "IdentityFile @/1", "IdentitiesOnly yes");
      assertFails(AUTHENTICATION, () -> only.connect(false));
    } finally {
      agent.destroy();
    }
  }

  @BothClients
  void logsInWithACertificate(String client) throws Exception {
    Login server = Servers.certified(cluster);
    Files.writeString(folder.resolve("ca"), Servers.file(cluster, "ca").strip() + "\n");
    laptop.sh(
        """
        chmod 600 ca; ssh-keygen -q -t ed25519 -N '' -f ed; ssh-keygen -q -t rsa -b 2048 -N '' -f rsa
        ssh-keygen -q -s ca -I me -n plain ed.pub rsa.pub; mv rsa-cert.pub elsewhere
        """);
    String anyHost = "UserKnownHostsFile @/known\nStrictHostKeyChecking accept-new";
    assertLogsIn(server, laptop.transport(client, server, anyHost, "IdentityFile @/ed"), false);
    assertLogsIn(
        server,
        laptop.transport(
            client, server, anyHost, "IdentityFile @/rsa", "CertificateFile @/elsewhere"),
        false);
  }

  @BothClients
  void saysWhichKeysWereRefused(String client) throws Exception {
    laptop.sh(
        "ssh-keygen -q -t ed25519 -N '' -f stranger; echo nonsense >damaged; chmod 600 damaged");
    Transport transport =
        laptop.transport(
            client,
            cluster.login(),
            "IdentityFile @/stranger",
            "IdentityFile @/damaged",
            "IdentityFile @/missing",
            "BatchMode yes");
    assertFails(AUTHENTICATION, transport, "plain", "stranger", "damaged", "missing", "no such");
  }

  @BothClients
  void letsTheProfileOutrankSshConfig(String client) throws Exception {
    Login login = cluster.login();
    Profile profile =
        laptop
            .profile(client, login, "User nobody", "Port 1", "IdentityFile none")
            .user("zsh")
            .with("port", String.valueOf(login.port()))
            .with("identityFile", login.identityFile().toString());
    assertLogsIn(login.as("zsh"), laptop.transport(profile), false);
  }

  @Test
  void leavesTheSecurityProvidersAlone() throws Exception {
    assertLogsIn(cluster.login(), laptop.transport("sshj", cluster.login()), false);
    assertNull(Security.getProvider("BC"));
  }
}
