package dev.berth.integration.login;

import static dev.berth.ConnectionException.Kind.AUTHENTICATION;
import static dev.berth.Prompt.Kind.CHALLENGE;
import static dev.berth.Prompt.Kind.PASSWORD;
import static dev.berth.integration.login.Laptop.assertFails;
import static dev.berth.integration.login.Laptop.assertLogsIn;
import static dev.berth.integration.login.Servers.CODES;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.berth.Prompt;
import dev.berth.Prompter;
import dev.berth.integration.StartsEarly;
import dev.berth.internal.transport.Transport;
import dev.berth.internal.transport.ssh.SshTransports;
import dev.berth.testkit.FaultyLink;
import dev.berth.testkit.Login;
import java.time.Duration;
import java.util.List;

@StartsEarly
class PromptsTest extends LoginTestBase {
  @BothClients
  void asksForAPasswordOncePerTransport(String client) throws Exception {
    // One server takes it by keyboard-interactive, the other by the password method.
    for (Login server : List.of(cluster.login(), Servers.strict(cluster))) {
      Login typed = server.as("typed");
      Transport transport = laptop.transport(client, typed);
      assertFails(AUTHENTICATION, () -> transport.connect(false));
      laptop.willAnswer(Login.PASSWORD);
      long start = System.nanoTime();
      assertLogsIn(typed, transport, true);
      // A slow login looks like a push to a phone, and is then not repeated unattended.
      boolean slow = System.nanoTime() - start > Duration.ofSeconds(4).toNanos();
      assertLogsIn(typed, transport, slow);
    }
    assertEquals(List.of(PASSWORD, PASSWORD), laptop.asked());
    assertFalse(laptop.prompts.get(0).echoes());
  }

  @BothClients
  void asksAgainAfterAWrongPasswordButNeverSendsItTwice(String client) throws Exception {
    Login typed = cluster.login().as("typed");
    laptop.willAnswer("wrong", Login.PASSWORD);
    assertLogsIn(typed, laptop.transport(client, typed), true);

    laptop.willAnswer("wrong", "wrong", Login.PASSWORD);
    assertFails(AUTHENTICATION, laptop.transport(client, typed), "answer was refused");
    assertEquals(4, laptop.prompts.size());
  }

  @BothClients
  void showsTheMenuAndStartsNoSecondFactorUnattended(String client) throws Exception {
    Login account = Servers.twoFactor(cluster);
    Transport transport = laptop.transport(client, account);
    laptop.willAnswer(CODES.get(0), CODES.get(1));
    assertLogsIn(account, transport, true);
    Prompt prompt = laptop.prompts.get(0);
    String shown = prompt.instruction() + prompt.text();
    assertTrue(shown.contains(" 1. Push to phone\n 2. Call"), shown);
    assertEquals("127.0.0.1", prompt.host());

    assertFails(AUTHENTICATION, () -> transport.connect(false), "no caller is waiting");
    assertEquals(1, Servers.pushes(account));

    assertLogsIn(account, transport, true);
    assertEquals(List.of(CHALLENGE, CHALLENGE), laptop.asked());
    assertEquals(2, Servers.pushes(account));
  }

  @BothClients
  void waitsForTheUserLongerThanForTheNetwork(String client) throws Exception {
    Login account = Servers.twoFactor(cluster);
    Prompter slow =
        prompt -> {
          // Past ConnectTimeout and past the 30 s of sshj's own.
          await().pollDelay(Duration.ofSeconds(33)).atMost(Duration.ofMinutes(2)).until(() -> true);
          return CODES.get(0);
        };
    assertLogsIn(
        account, SshTransports.create(laptop.profile(client, account), Login.ALIAS, slow), true);
  }

  @BothClients
  void givesUpWhenThePrompterDoes(String client) throws Exception {
    Login account = Servers.twoFactor(cluster);
    try (FaultyLink link = account.link()) {
      assertFails(AUTHENTICATION, laptop.transport(client, link.login()), "gave no answer");
      await().atMost(Duration.ofMinutes(1)).until(() -> link.openConnections() == 0);
    }
    assertEquals(1, Servers.pushes(account));
  }
}
