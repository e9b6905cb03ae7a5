package dev.berth.integration.login;

import static dev.berth.Berth.cpu;
import static dev.berth.ConnectionException.Kind.AUTHENTICATION;
import static dev.berth.ConnectionException.Kind.LOST;
import static dev.berth.Prompt.Kind.CHALLENGE;
import static dev.berth.Prompt.Kind.PASSPHRASE;
import static dev.berth.Prompt.Kind.PASSWORD;
import static dev.berth.integration.login.Laptop.assertFails;
import static dev.berth.integration.login.Servers.CODES;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.berth.Allocation;
import dev.berth.Berth;
import dev.berth.Cluster;
import dev.berth.ClusterException;
import dev.berth.Command;
import dev.berth.ConnectOptions;
import dev.berth.Job;
import dev.berth.JobResult;
import dev.berth.Profile;
import dev.berth.Resources;
import dev.berth.Result;
import dev.berth.testkit.FaultyLink;
import dev.berth.testkit.Login;
import dev.berth.testkit.TestCluster;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What a whole {@code Cluster} makes of awkward logins and links. */
class ConnectTest extends LoginTestBase {
  private static final Duration PATIENCE = Duration.ofMinutes(3);
  private static final Resources SMALL = cpu(1).time("10m");
  private static final String AWKWARD = "it's \"$HOME\" !1 `x` \\ *\nnaïve";
  private static final String GATE = "until [ -e ~/open ]; do sleep 0.5; done; echo through";

  @ParameterizedTest
  @CsvSource({"noisy, sshj", "noisy, openssh", "zsh, openssh", "fish, sshj", "fish, openssh"})
  void theLoginShellMakesNoDifference(String account, String client) throws IOException {
    try (Cluster connected = connect(client, cluster.login().as(account))) {
      assertDoesEverything(connected);
    }
  }

  @BothClients
  void onePasswordAndOneSessionWithNoSftpServeEverything(String client) throws IOException {
    laptop.willAnswer(Login.PASSWORD);
    try (FaultyLink link = Servers.strict(cluster).as("typed").link();
        Cluster connected = connect(client, link.login())) {
      assertDoesEverything(connected);
      assertEquals(List.of(PASSWORD), laptop.asked());
      assertEquals(1, link.connections());
    }
  }

  @BothClients
  void asksForAPassphraseOnceForAllHosts(String client) throws Exception {
    Login user = cluster.newUser();
    laptop.sh("cp " + user.identityFile() + " key; ssh-keygen -q -p -N secret -f key");
    laptop.willAnswer("secret");
    Profile two =
        laptop
            .profile(client, user, "IdentityFile @/key")
            .scheduler("direct")
            .with("hosts", List.of(Login.ALIAS, user.user() + "@" + Login.ALIAS));
    try (Cluster connected = connect(two)) {
      connected.cancelAll();
      assertEquals(List.of(PASSPHRASE), laptop.asked());
    }
  }

  @BothClients
  void noticesAStalledLinkAndCatchesUpWithNoCall(String client) throws Exception {
    Login user = cluster.newUser();
    try (FaultyLink link = user.link();
        Cluster connected = connect(client, link.login(), "ServerAliveInterval 2")) {
      CompletableFuture<JobResult> end = connected.submit(SMALL, GATE).onExit();
      int before = link.connections();
      link.stall();
      user.exec("touch open");
      await().atMost(PATIENCE).until(() -> link.connections() > before);
      link.restore();

      assertEquals("through\n", end.get(PATIENCE.toSeconds(), TimeUnit.SECONDS).stdout());
    }
  }

  @Test
  void aStartUpFileAddsNothingToACommandsOutput(TestCluster containers) {
    Login noisy = containers.newUser();
    noisy.exec("echo 'echo noise' >.bashrc");
    try (Cluster cluster = Cluster.connect(noisy.direct())) {
      assertEquals("own\n", cluster.login().run("echo own").stdout());
      assertEquals("own\n", cluster.submit(Berth.cpu(1), "echo own").await().stdout());
    }
  }

  @Test
  void backsOffInAnOutageAndGivesUpInTime() throws IOException {
    try (FaultyLink link = cluster.login().link();
        Cluster connected = connect(link.login().direct().with("outageTimeout", "3s"))) {
      link.refuse();
      link.cut();
      assertFails(LOST, () -> connected.files().exists("~"), "outageTimeout of 3s");
      assertTrue(link.connections() < 10, link.connections() + " connections");

      link.restore();
      assertTrue(connected.files().exists("~"));
    }
  }

  @BothClients
  void startsASecondFactorOnlyForACallAndOnlyOnce(String client) throws IOException {
    Login account = Servers.twoFactor(cluster);
    laptop.willAnswer(CODES.get(0));
    try (FaultyLink link = account.link();
        Cluster connected = connect(client, link.login())) {
      Job job = connected.submit(SMALL, GATE);
      link.cut();
      account.exec("touch open");
      await().atMost(PATIENCE).until(() -> link.connections() == 2);
      await().during(Duration.ofSeconds(4)).atMost(PATIENCE).until(() -> link.connections() == 2);
      assertEquals(1, Servers.pushes(account));

      assertFails(AUTHENTICATION, () -> job.await(PATIENCE), "gave no answer");
      assertEquals(2, Servers.pushes(account));

      laptop.willAnswer(CODES.get(1));
      assertEquals("through\n", job.await(PATIENCE).stdout());
      assertEquals(List.of(CHALLENGE, CHALLENGE, CHALLENGE), laptop.asked());
      assertEquals(3, Servers.pushes(account));
    }
  }

  @Test
  void detectsOneSchedulerAndExplainsNoneOrTwo() {
    Login user = cluster.newUser();
    if (cluster.hasCondor()) {
      assertRefused(user.profile(), "more than one scheduler", "condor", "slurm", ".scheduler(");
    }
    user.exec(
        "mkdir tools; ln -s /usr/bin/* tools; echo PATH=~/tools >.profile; rm -f tools/condor_*");
    try (Cluster connected = connect(user.profile())) {
      assertEquals("slurm", connected.scheduler());
    }
    user.exec("rm tools/sbatch");
    assertRefused(user.profile(), "No scheduler was found", "\"path\"", "\"direct\"");
    assertRefused(user.slurm(), "finds no sbatch", "\"path\"");
    assertRefused(user.profile().scheduler("pbs"), "no scheduler \"pbs\"", "condor, direct, slurm");
    try (Cluster connected = connect(user.profile().scheduler("slurm").with("path", "/usr/bin"))) {
      assertEquals(List.of(), connected.queue().entries());
    }
  }

  private void assertDoesEverything(Cluster connected) throws IOException {
    // Over a mebibyte, so that a transfer wants a session of its own.
    byte[] weights = new byte[3 << 19];
    new Random(1).nextBytes(weights);
    Path project = Files.createDirectory(folder.resolve("project"));
    Files.write(project.resolve("weights"), weights);
    Command print = Command.of("printf", "%s", AWKWARD);

    Job job = connected.submit(SMALL, print);
    try (Allocation node = connected.allocate(SMALL)) {
      String code = connected.files().sync(project).remotePath();
      Result printed = node.run(print.directory(code));
      assertEquals(List.of(AWKWARD, ""), List.of(printed.stdout(), printed.stderr()));
      node.files().download(code + "/weights", folder.resolve("back"));
      assertArrayEquals(weights, Files.readAllBytes(folder.resolve("back")));
      assertEquals(AWKWARD, connected.login().run(print).stdout());
      assertTrue(
          connected.queue().entries().stream()
              .anyMatch(entry -> entry.berthId().equals(Optional.of(node.id()))));
    }
    JobResult done = job.await(PATIENCE);
    assertEquals(List.of(AWKWARD, ""), List.of(done.stdout(), done.stderr()));
  }

  private void assertRefused(Profile profile, String... words) {
    String message = assertThrows(ClusterException.class, () -> connect(profile)).getMessage();
    for (String word : words) {
      assertTrue(message.contains(word), word + " is missing from: " + message);
    }
  }

  private Cluster connect(String client, Login login, String... lines) throws IOException {
    return connect(laptop.profile(client, login, lines).scheduler("slurm"));
  }

  private Cluster connect(Profile profile) {
    return Cluster.connect(profile, ConnectOptions.defaults().prompter(laptop));
  }
}
