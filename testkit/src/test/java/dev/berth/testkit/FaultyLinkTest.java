package dev.berth.testkit;

import static dev.berth.testkit.FaultyLink.Direction.FROM_CLUSTER;
import static dev.berth.testkit.FaultyLink.Direction.TO_CLUSTER;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.SocketException;
import java.net.SocketTimeoutException;
import java.time.Duration;
import java.util.Random;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class FaultyLinkTest {
  private ServerSocket echo;
  private FaultyLink link;

  @BeforeEach
  void startEchoServer() throws IOException {
    echo = new ServerSocket(0, 5, ProxiedConnection.loopback());
    link = new FaultyLink(echo.getLocalPort(), port -> null);
    ProxiedConnection.spawn(
        () -> {
          while (true) {
            Socket client = echo.accept();
            ProxiedConnection.spawn(
                () -> {
                  try (client) {
                    client.getInputStream().transferTo(client.getOutputStream());
                  }
                });
          }
        });
  }

  @AfterEach
  void stop() throws IOException {
    link.close();
    echo.close();
  }

  @Test
  void delaysAStreamAndKeepsItWhole() throws IOException {
    byte[] sent = new byte[4 << 20];
    new Random(1).nextBytes(sent);
    link.delay(Duration.ofMillis(200));
    long start = System.nanoTime();
    try (Socket socket = connect()) {
      socket.getOutputStream().write(sent);
      socket.shutdownOutput();
      assertArrayEquals(sent, socket.getInputStream().readAllBytes());
    }
    assertTrue(System.nanoTime() - start >= 200_000_000);
    assertEquals(sent.length, link.bytes(FROM_CLUSTER));
    await().atMost(Duration.ofMinutes(1)).until(() -> link.openConnections() == 0);
  }

  @Test
  void cutsOnceAfterTheExactByte() throws IOException {
    link.cutAfter(FROM_CLUSTER, 3);
    try (Socket socket = connect()) {
      socket.getOutputStream().write(new byte[] {1, 2, 3, 4, 5});
      assertArrayEquals(new byte[] {1, 2, 3}, socket.getInputStream().readAllBytes());
    }
    await().atMost(Duration.ofMinutes(1)).until(() -> link.openConnections() == 0);
    try (Socket socket = connect()) {
      assertEquals(7, echoed(socket, 7));
    }
  }

  @Test
  void losesTheReplyWhenTheConditionHolds() throws IOException {
    link.cutWhen(FROM_CLUSTER, () -> link.bytes(TO_CLUSTER) == 2);
    try (Socket socket = connect()) {
      assertEquals(1, echoed(socket, 1));
      assertEquals(-1, echoed(socket, 2));
    }
  }

  @Test
  void holdsBytesWhileStalled() throws IOException {
    try (Socket socket = connect()) {
      link.stall();
      socket.setSoTimeout(300);
      assertThrows(SocketTimeoutException.class, () -> echoed(socket, 9));
      link.restore();
      socket.setSoTimeout(60_000);
      assertEquals(9, socket.getInputStream().read());
    }
  }

  @Test
  void refusesNewConnectionsAndCutsOldOnes() throws IOException {
    try (Socket old = connect()) {
      assertEquals(1, echoed(old, 1));
      link.refuse();
      assertThrows(SocketException.class, () -> connect().getInputStream().read());
      assertEquals(2, echoed(old, 2));
      link.cut();
      assertThrows(SocketException.class, () -> old.getInputStream().read());
      assertEquals(2, link.connections());
    }
  }

  private Socket connect() throws IOException {
    Socket socket = new Socket(ProxiedConnection.loopback(), link.port());
    socket.setSoTimeout(60_000);
    return socket;
  }

  private static int echoed(Socket socket, int value) throws IOException {
    socket.getOutputStream().write(value);
    return socket.getInputStream().read();
  }
}
