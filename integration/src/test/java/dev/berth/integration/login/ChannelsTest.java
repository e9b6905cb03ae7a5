package dev.berth.integration.login;

import static dev.berth.integration.login.Laptop.run;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.berth.integration.StartsEarly;
import dev.berth.internal.transport.Channel;
import dev.berth.internal.transport.Connection;
import dev.berth.internal.util.Threads;
import dev.berth.testkit.FaultyLink;
import java.io.EOFException;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;

@StartsEarly
class ChannelsTest extends LoginTestBase {
  private static final Duration LONG = Duration.ofMinutes(2);

  private static CompletableFuture<Object> flood(Channel channel) {
    return Threads.supply(
        () -> {
          byte[] block = new byte[1 << 16];
          for (int i = 0; i < 4096; i++) {
            channel.output().write(block);
          }
          return "all written";
        });
  }

  private static CompletableFuture<Integer> read(Channel channel) {
    return Threads.supply(() -> channel.input().read());
  }

  private static Channel echo(Connection connection) throws IOException {
    Channel channel = connection.exec("cat");
    assertEchoes(channel);
    return channel;
  }

  private static void assertEchoes(Channel channel) throws IOException {
    channel.output().write('x');
    channel.output().flush();
    assertEquals('x', channel.input().read());
  }

  @BothClients
  void carriesBytesBothWaysThroughRekeying(String client) throws Exception {
    byte[] bytes = new byte[10 << 20];
    new Random(1).nextBytes(bytes);
    try (Connection connection = laptop.transport(client, Servers.strict(cluster)).connect(false);
        Channel channel = connection.exec("cat")) {
      Future<?> written =
          Threads.supply(
              () -> {
                try (OutputStream out = channel.output()) {
                  Random random = new Random(2);
                  for (int at = 0, count; at < bytes.length; at += count) {
                    count = Math.min(bytes.length - at, random.nextInt(1 << random.nextInt(18)));
                    out.write(bytes, at, count);
                  }
                }
                return "done";
              });
      assertArrayEquals(bytes, channel.input().readAllBytes());
      written.get();
    }
  }

  @BothClients
  void drainsStandardErrorAndKeepsItsEnd(String client) throws Exception {
    try (Connection connection = laptop.transport(client, cluster.login()).connect(false);
        Channel channel =
            connection.exec("head -c 6M /dev/zero >&2; echo last words >&2; echo out")) {
      assertEquals("out\n", new String(channel.input().readAllBytes(), StandardCharsets.UTF_8));
      await().atMost(LONG).until(() -> channel.errorTail().contains("last words"));
      assertTrue(channel.errorTail().length() < 65_536);
    }
  }

  @BothClients
  void letsNoStuckChannelHoldUpTheOthers(String client) throws Exception {
    try (Connection connection = laptop.transport(client, cluster.login()).connect(false);
        Channel unread = connection.exec("head -c 64M /dev/zero")) {
      assertEquals(0, unread.input().read());
      Future<?> toOneThatExits = flood(connection.exec("sleep 2"));
      Channel closed = connection.exec("sleep 600");
      Future<?> writer = flood(closed);
      Future<?> reader = read(closed);
      assertEquals("ok", run(connection, "echo ok"));

      assertThrows(ExecutionException.class, toOneThatExits::get);
      closed.close();
      await().atMost(LONG).until(() -> writer.isDone() && reader.isDone());
      assertThrows(ExecutionException.class, writer::get);
      assertEquals("ok", run(connection, "echo ok"));
    }
  }

  @BothClients
  void reportsARefusedSessionWithoutLoggingInAgain(String client) throws Exception {
    try (FaultyLink link = Servers.strict(cluster).link();
        Connection connection = laptop.transport(client, link.login()).connect(false);
        Channel first = echo(connection)) {
      assertThrows(
          IOException.class,
          () -> {
            if (connection.exec("echo second").input().read() < 0) {
              throw new EOFException();
            }
          });
      assertTrue(connection.isAlive());
      assertEchoes(first);
      assertEquals(1, link.connections());
    }
  }

  @BothClients
  void endsEveryChannelWhenTheLinkIsCut(String client) throws Exception {
    try (FaultyLink link = cluster.login().link();
        Connection connection = laptop.transport(client, link.login()).connect(false)) {
      Future<?> reader = read(echo(connection));
      link.cut();
      await().atMost(LONG).until(() -> reader.isDone() && !connection.isAlive());
      assertThrows(IOException.class, () -> connection.exec("true"));
      assertEquals(1, link.connections());
    }
  }

  @BothClients
  void noticesAStalledLinkAndKeepsAQuietOne(String client) throws Exception {
    try (FaultyLink link = cluster.login().link();
        Connection stalled = laptop.transport(client, link.login()).connect(false);
        Connection blocked = laptop.transport(client, link.login()).connect(false);
        Connection quick =
            laptop.transport(client, link.login(), "ServerAliveInterval 2").connect(false);
        Connection quiet = laptop.transport(client, cluster.login()).connect(false);
        Channel idle = echo(quiet)) {
      Future<?> reader = read(echo(stalled));
      Channel full = echo(blocked);
      link.stall();
      Future<?> writer = flood(full);

      await().atMost(LONG).until(() -> !quick.isAlive());
      assertTrue(stalled.isAlive());
      await().atMost(LONG).until(() -> reader.isDone() && writer.isDone());
      await().atMost(LONG).until(() -> !stalled.isAlive() && !blocked.isAlive());
      await().during(Duration.ofSeconds(3)).atMost(LONG).until(quiet::isAlive);
      assertEchoes(idle);
    }
  }

  @BothClients
  void closesOnALinkThatTakesNothing(String client) throws Exception {
    try (FaultyLink link = cluster.login().link()) {
      Connection connection =
          laptop.transport(client, link.login(), "ServerAliveInterval 600").connect(false);
      Channel channel = echo(connection);
      link.stall();
      Future<?> writer = flood(channel);
      Future<?> reader = read(channel);
      connection.close();
      assertFalse(connection.isAlive());
      await().atMost(LONG).until(() -> writer.isDone() && reader.isDone());
    }
  }
}
