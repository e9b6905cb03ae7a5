package dev.berth.integration.login;

import static dev.berth.ConnectionException.Kind.AUTHENTICATION;
import static dev.berth.ConnectionException.Kind.UNREACHABLE;
import static dev.berth.integration.login.Laptop.assertFails;
import static dev.berth.integration.login.Laptop.assertLogsIn;
import static dev.berth.integration.login.Laptop.gate;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.berth.internal.transport.Connection;
import dev.berth.internal.transport.Transport;
import dev.berth.testkit.FaultyLink;
import dev.berth.testkit.Login;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** What a server says during a login reaches the user. */
class ServerWordsTest extends LoginTestBase {
  private static final Duration PATIENCE = Duration.ofMinutes(1);
  private static final String LINK = "https://sso.invalid/approve";

  @BothClients
  void saysThatAnAccountHasExpired(String client) throws Exception {
    Transport transport = laptop.transport(client, Servers.account(cluster, "expired"));
    assertFails(AUTHENTICATION, transport, "Your account has expired");
  }

  @BothClients
  void takesNoJumpHostsBannerForARefusal(String client) throws Exception {
    Login jump = Servers.advising(cluster);
    jump.exec("touch approved");
    Transport transport =
        laptop.transport(
            client,
            cluster.login(),
            "Port 1\nProxyJump gate",
            gate(jump),
            "Host *\nUserKnownHostsFile @/known\nStrictHostKeyChecking accept-new");
    assertFails(UNREACHABLE, transport);
  }

  @BothClients
  void takesACutAfterABannerForANetworkFault(String client) throws Exception {
    Login account = Servers.advising(cluster);
    try (FaultyLink link = account.link()) {
      Transport transport = laptop.transport(client, link.login());
      CompletableFuture<Void> failed =
          CompletableFuture.runAsync(
              () -> assertFails(UNREACHABLE, transport), work -> new Thread(work).start());
      await().atMost(PATIENCE).until(laptop.shown::toString, shown -> shown.contains("expired"));
      link.cut();
      failed.get();
    } finally {
      account.exec("touch approved");
    }
  }

  @BothClients
  void showsABannersLinkWhileTheServerWaits(String client) throws Exception {
    Login account = Servers.awaitingApproval(cluster);
    assertShownBeforeApproval(LINK, account, laptop.transport(client, account));
  }

  @BothClients
  void showsAJumpHostsLinkThoughTheMasterPersists(String client) throws Exception {
    Login jump = Servers.awaitingApproval(cluster);
    Transport transport =
        laptop.transport(
            client,
            cluster.login(),
            "Port 22\nProxyJump gate\nControlMaster auto\nControlPath @/master\nControlPersist 1",
            gate(jump),
            "Host *\nUserKnownHostsFile @/known\nStrictHostKeyChecking accept-new");
    assertShownBeforeApproval(LINK, jump, transport);
  }

  @BothClients
  void showsADeviceCodeThatComesWithNoPrompt(String client) throws Exception {
    Login account = Servers.awaitingApproval(cluster);
    account.exec("touch .device");
    String methods =
        "PreferredAuthentications keyboard-interactive,publickey\nNumberOfPasswordPrompts 1";
    assertShownBeforeApproval("WXYZ-1234", account, laptop.transport(client, account, methods));
  }

  @BothClients
  void leavesALinkThatWaitsForAVisitToTheNextCaller(String client) throws Exception {
    Login account = Servers.awaitingApproval(cluster);
    Transport transport = laptop.transport(client, account, "ConnectTimeout 3");
    try {
      assertFails(AUTHENTICATION, () -> transport.connect(false), "no caller is waiting", LINK);
      assertEquals(List.of(), laptop.shown);
    } finally {
      account.exec("touch approved");
    }
  }

  @BothClients
  void putsABannerAboveTheQuestionAndInARefusal(String client) throws Exception {
    Login typed = Servers.strict(cluster).as("typed");
    laptop.willAnswer(Login.PASSWORD);
    assertLogsIn(typed, laptop.transport(client, typed), true);
    assertTrue(laptop.prompts.get(0).instruction().contains("Authorised use only."));
    assertFails(
        AUTHENTICATION, laptop.transport(client, typed, "BatchMode yes"), "Authorised use only.");
  }

  private void assertShownBeforeApproval(String words, Login account, Transport transport)
      throws Exception {
    CompletableFuture<Connection> login =
        CompletableFuture.supplyAsync(
            () -> transport.connect(true), work -> new Thread(work).start());
    try {
      await().atMost(PATIENCE).until(laptop.shown::toString, shown -> shown.contains(words));
      assertFalse(login.isDone());
    } finally {
      account.exec("touch approved");
      login.get().close();
    }
    assertEquals(List.of(), laptop.asked());
  }
}
