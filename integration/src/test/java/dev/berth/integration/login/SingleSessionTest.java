package dev.berth.integration.login;

import static dev.berth.Berth.cpu;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.berth.Allocation;
import dev.berth.Cluster;
import dev.berth.Execution;
import dev.berth.Job;
import dev.berth.Profile;
import dev.berth.Tunnel;
import dev.berth.integration.StartsEarly;
import dev.berth.internal.transport.Connection;
import dev.berth.testkit.FaultyLink;
import dev.berth.testkit.Login;
import java.io.IOException;
import java.io.InputStream;
import java.net.Proxy;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

/** A site that starts a second factor for each session, as login_duo does. */
@StartsEarly
class SingleSessionTest extends LoginTestBase {
  private static final Duration PATIENCE = Duration.ofMinutes(2);

  @BothClients
  void doesEverythingInOneSession(String client) throws Exception {
    Login user = countingSessions();
    byte[] weights = new byte[3 << 19];
    new Random(1).nextBytes(weights);
    Path file = Files.write(folder.resolve("weights"), weights);
    try (Cluster connected = Cluster.connect(profile(client, user).scheduler("slurm"));
        Allocation node = connected.allocate(cpu(1).time("10m"))) {
      connected.files().upload(file, "~/weights");
      node.files().download("~/weights", folder.resolve("back"));
      assertArrayEquals(weights, Files.readAllBytes(folder.resolve("back")));

      CompletableFuture<String> banner = new CompletableFuture<>();
      Execution server = node.start("cd; exec python3 -um http.server --bind 127.0.0.1 0");
      CompletableFuture<Void> unused = server.stdoutLog().followAsync(0, banner::complete);
      Tunnel tunnel = node.forward(Integer.parseInt(banner.get().split(" ", -1)[5]));
      URI url = URI.create("http://127.0.0.1:" + tunnel.localPort() + "/weights");
      try (InputStream page = url.toURL().openConnection(Proxy.NO_PROXY).getInputStream()) {
        assertArrayEquals(weights, page.readAllBytes());
      }
    }
    assertEquals(1, sessions(user));
  }

  @BothClients
  void opensAnotherOnlyForACaller(String client) throws Exception {
    Login user = countingSessions();
    try (FaultyLink link = user.link();
        Cluster connected = Cluster.connect(profile(client, link.login()).scheduler("direct"))) {
      Job job = connected.submit(cpu(1), "until [ -e ~/open ]; do sleep 0.2; done");
      link.cut();
      user.exec("touch open");
      await().during(Duration.ofSeconds(3)).atMost(PATIENCE).until(() -> link.connections() == 1);

      job.await(PATIENCE).orThrow();
      assertEquals(2, sessions(user));
    }
  }

  @Test
  void tellsAQuietLinkFromADeadOneWithProbesInsideTheSession() throws Exception {
    Login user = countingSessions();
    try (Connection dead = laptop.transport(profile("openssh", cluster.login())).connect(true);
        Cluster quiet = Cluster.connect(profile("openssh", user).scheduler("direct"))) {
      dead.probeWith(() -> {});
      // The first probe comes after 20 s, and a link that has not answered by 40 s is closed.
      assertEquals("quiet\n", quiet.login().run("sleep 43; echo quiet").stdout());
      assertEquals(1, sessions(user));
      await().atMost(PATIENCE).until(() -> !dead.isAlive());
    }
  }

  private Login countingSessions() {
    Login user = cluster.newUser();
    user.exec("mkdir -p .ssh; echo 'echo >>~/sessions' >.ssh/rc");
    return user;
  }

  private static long sessions(Login user) {
    return user.exec("cat sessions").lines().count();
  }

  private Profile profile(String client, Login login) throws IOException {
    return laptop.profile(client, login).with("singleSession", "true");
  }
}
