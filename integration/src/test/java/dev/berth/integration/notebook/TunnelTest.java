package dev.berth.integration.notebook;

import static dev.berth.Berth.cpu;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.berth.Allocation;
import dev.berth.Cluster;
import dev.berth.ClusterException;
import dev.berth.Command;
import dev.berth.Execution;
import dev.berth.JobState;
import dev.berth.Profile;
import dev.berth.Tunnel;
import dev.berth.integration.StartsEarly;
import dev.berth.testkit.ClusterTest;
import dev.berth.testkit.FaultyLink;
import dev.berth.testkit.Login;
import dev.berth.testkit.TestCluster;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

@StartsEarly
class TunnelTest {
  private static final Duration PATIENCE = Duration.ofMinutes(2);
  private static final String ECHO_SERVER =
      """
      import socketserver, sys
      class Echo(socketserver.BaseRequestHandler):
          def handle(self):
              for data in iter(lambda: self.request.recv(65536), b""):
                  self.request.sendall(data)
      socketserver.ThreadingTCPServer.allow_reuse_address = True
      socketserver.ThreadingTCPServer.request_queue_size = 128
      server = socketserver.ThreadingTCPServer((sys.argv[1], int(sys.argv[2])), Echo)
      print(server.server_address[1], flush=True)
      server.serve_forever()
      """;

  private record Server(Execution process, int port) {
    static Server start(Allocation node, String address, int port) throws IOException {
      Execution process = node.start(Command.of("python3", "-c", ECHO_SERVER, address, "" + port));
      try (var lines =
          new BufferedReader(new InputStreamReader(process.stdoutLog().open(0), UTF_8))) {
        return new Server(process, Integer.parseInt(lines.readLine()));
      }
    }
  }

  @ClusterTest
  @ParameterizedTest
  @ValueSource(strings = {"slurm", "condor", "relays"})
  void carriesManyConnectionsWhereTheLoginNodeForwardsNothing(String way, TestCluster lab)
      throws Exception {
    Login user = lab.sshd("DisableForwarding yes").as(lab.newUser().user());
    if (way.equals("relays")) {
      user.exec("mkdir bin; ln -s /bin/false bin/sshd");
    }
    try (FaultyLink link = user.link()) {
      Profile profile = way.equals("condor") ? link.login().condor() : link.login().slurm();
      try (Cluster cluster = Cluster.connect(profile.with("path", "~/bin"));
          Allocation node = cluster.allocate(cpu(1).time("10m"))) {
        Server server = Server.start(node, "127.0.0.1", 0);
        Tunnel tunnel = node.forward(server.port());
        assertEchoes(tunnel, 3_000_000);

        String bridges = "pgrep -u $USER -x 'srun|ssh'";
        String before = user.exec(bridges);
        whileHolding(
            tunnel,
            24,
            () -> {
              assertEquals(before, user.exec(bridges));
              String clients =
                  node.run("ss -Htnp state established dport = :" + server.port()).stdout();
              assertEquals(way.equals("relays"), clients.contains("\"cat\""), clients);
            });
        assertEquals(1, link.connections());
        assertEchoes(node.forward(Server.start(node, node.host(), 0).port()), 10);

        try (Socket old = connect(tunnel)) {
          assertEchoes(old, 10);
          link.cut();
          assertThrows(IOException.class, old.getInputStream()::read);
        }
        assertEchoes(tunnel, 10);
        assertSurvivesRefusal(node, server, tunnel);
      }
    }
  }

  @Test
  void forwardsOnThisMachineAndClosesWithTheAllocation(@TempDir Path work) throws Exception {
    try (Cluster cluster = Cluster.connect(Profile.local().workDir(work.toString()))) {
      Allocation node = cluster.allocate(cpu(1));
      Server server = Server.start(node, "127.0.0.1", 0);
      Tunnel tunnel = node.forward(server.port());
      assertEchoes(tunnel, 1_000_000);
      assertEchoes(node.forward(server.port(), server.port()), 10);
      String taken =
          assertThrows(
                  ClusterException.class, () -> node.forward(server.port(), tunnel.localPort()))
              .getMessage();
      assertTrue(taken.contains("Name another local port"), taken);
      assertThrows(IllegalArgumentException.class, () -> node.forward(70_000));
      assertSurvivesRefusal(node, server, tunnel);
      node.close();
      new ServerSocket(tunnel.localPort(), 1, InetAddress.getLoopbackAddress()).close();
      node.job().await(PATIENCE);
    }
  }

  @Test
  void trafficKeepsTheAllocationFromIdlingOut(@TempDir Path work) throws Exception {
    Duration idle = Duration.ofSeconds(10);
    try (Cluster cluster =
            Cluster.connect(Profile.local().workDir(work.toString()).idleTimeout(idle));
        ServerSocket server = new ServerSocket(0, 1, InetAddress.getLoopbackAddress());
        Allocation node = cluster.allocate(cpu(1));
        Socket client = connect(node.forward(server.getLocalPort()));
        Socket accepted = server.accept()) {
      await()
          .during(idle.multipliedBy(2))
          .atMost(PATIENCE)
          .until(
              () -> {
                accepted.getOutputStream().write(1);
                return client.getInputStream().read() == 1;
              });
      assertFalse(node.job().state().isFinal());
      assertEquals(JobState.SUCCEEDED, node.job().await(PATIENCE).state());
    }
  }

  private static void assertSurvivesRefusal(Allocation node, Server server, Tunnel tunnel)
      throws Exception {
    server.process().kill();
    server.process().await();
    assertThrows(
        IOException.class,
        () -> {
          try (Socket refused = connect(tunnel)) {
            refused.getInputStream().read();
          }
        });
    Server.start(node, "127.0.0.1", server.port());
    assertEchoes(tunnel, 10);
  }

  private static void whileHolding(Tunnel tunnel, int count, Runnable check) throws Exception {
    List<Socket> sockets = new ArrayList<>();
    try {
      for (int i = 0; i < count; i++) {
        sockets.add(connect(tunnel));
      }
      for (Socket socket : sockets) {
        assertEchoes(socket, 100);
      }
      check.run();
    } finally {
      for (Socket socket : sockets) {
        socket.close();
      }
    }
  }

  private static Socket connect(Tunnel tunnel) throws IOException {
    Socket socket = new Socket(InetAddress.getLoopbackAddress(), tunnel.localPort());
    socket.setSoTimeout((int) PATIENCE.toMillis());
    return socket;
  }

  private static void assertEchoes(Tunnel tunnel, int size) throws Exception {
    try (Socket socket = connect(tunnel)) {
      assertEchoes(socket, size);
    }
  }

  private static void assertEchoes(Socket socket, int size) throws Exception {
    byte[] bytes = new byte[size];
    new Random(socket.getLocalPort()).nextBytes(bytes);
    FutureTask<byte[]> reading = new FutureTask<>(() -> socket.getInputStream().readNBytes(size));
    new Thread(reading).start();
    socket.getOutputStream().write(bytes);
    assertArrayEquals(bytes, reading.get());
  }
}
