package dev.berth.testkit;

import java.io.IOException;
import java.net.ServerSocket;
import java.net.Socket;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BooleanSupplier;
import java.util.function.IntFunction;

/**
 * A TCP proxy on the loopback address that cuts, stalls and delays. It touches only the clients
 * that use {@link #login()}, so it suits the shared cluster. Thread-safe.
 */
public final class FaultyLink implements AutoCloseable {
  /** Which way bytes travel. */
  public enum Direction {
    /** Requests. */
    TO_CLUSTER,
    /** Replies. */
    FROM_CLUSTER
  }

  private final int targetPort;
  private final ServerSocket server;
  private final IntFunction<Login> loginAtPort;
  private final Map<Direction, DirectionFaults> directions =
      Map.of(
          Direction.TO_CLUSTER,
          new DirectionFaults(),
          Direction.FROM_CLUSTER,
          new DirectionFaults());
  private final Set<ProxiedConnection> open = ConcurrentHashMap.newKeySet();
  private final AtomicInteger connections = new AtomicInteger();
  private volatile boolean refusing;

  FaultyLink(int targetPort, IntFunction<Login> loginAtPort) throws IOException {
    this.targetPort = targetPort;
    this.loginAtPort = loginAtPort;
    server = new ServerSocket(0, 50, ProxiedConnection.loopback());
    ProxiedConnection.spawn(this::accept);
  }

  /** Returns the login that goes through this link, with its profiles and its ssh_config. */
  public Login login() {
    return loginAtPort.apply(port());
  }

  /** Resets every open connection and drops what is under way. New ones are let through. */
  public void cut() {
    List.copyOf(open).forEach(ProxiedConnection::reset);
  }

  /** Cuts once, when exactly {@code bytes} more have passed in that direction. */
  public void cutAfter(Direction direction, long bytes) {
    if (bytes < 0) {
      throw new IllegalArgumentException("The number of bytes is negative: " + bytes);
    }
    faults(direction).cutAfter(bytes);
  }

  /**
   * Cuts once, in place of passing on the first bytes in that direction for which the condition
   * holds. It is asked before each read's worth of bytes, which waits for the answer.
   */
  public void cutWhen(Direction direction, BooleanSupplier condition) {
    faults(direction).cutWhen(condition);
  }

  /** Resets each new connection at once, until {@link #restore()}. Open ones go on. */
  public void refuse() {
    refusing = true;
  }

  /** Holds back all bytes until {@link #restore()}, as a link does that has died in silence. */
  public void stall() {
    directions.values().forEach(DirectionFaults::stall);
  }

  /** Holds back the bytes of one direction. A {@link #cut()} then loses them. */
  public void stall(Direction direction) {
    faults(direction).stall();
  }

  /** Ends refusing and stalling, and forgets cuts that have not happened. The delay stays. */
  public void restore() {
    refusing = false;
    directions.values().forEach(DirectionFaults::restore);
  }

  /** Adds a fixed time to every round trip, half each way, without capping the throughput. */
  public void delay(Duration roundTrip) {
    if (roundTrip.isNegative()) {
      throw new IllegalArgumentException("The delay is negative: " + roundTrip);
    }
    directions.values().forEach(faults -> faults.delay(roundTrip.dividedBy(2)));
  }

  /** Returns how many connections clients have made, refused ones included. */
  public int connections() {
    return connections.get();
  }

  /** Returns how many connections are open. */
  public int openConnections() {
    return open.size();
  }

  /** Returns how many bytes have passed in a direction, over all connections. */
  public long bytes(Direction direction) {
    return faults(direction).passed();
  }

  /** Cuts, and frees the port. */
  @Override
  public void close() {
    ProxiedConnection.closeQuietly(server);
    cut();
  }

  int port() {
    return server.getLocalPort();
  }

  private DirectionFaults faults(Direction direction) {
    return Objects.requireNonNull(directions.get(direction));
  }

  private void accept() throws IOException {
    while (true) {
      Socket client = server.accept();
      connections.incrementAndGet();
      ProxiedConnection connection = new ProxiedConnection(client, open::remove, this::cut);
      open.add(connection);
      if (refusing || server.isClosed()) {
        connection.reset();
      } else {
        connection.start(targetPort, faults(Direction.TO_CLUSTER), faults(Direction.FROM_CLUSTER));
      }
    }
  }
}
