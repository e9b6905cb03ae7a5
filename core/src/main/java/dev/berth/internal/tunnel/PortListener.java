package dev.berth.internal.tunnel;

import dev.berth.ClusterException;
import dev.berth.internal.transport.Channel;
import dev.berth.internal.tunnel.Tunnels.UseRule;
import dev.berth.internal.util.Threads;
import dev.berth.internal.util.Waits;
import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.time.Duration;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.commons.io.IOUtils;
import org.apache.commons.io.function.IOSupplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Listens on 127.0.0.1, and joins each connection to one on the node. */
public final class PortListener implements AutoCloseable {
  public static final String ADDRESS = "127.0.0.1";

  private static final Logger LOG = LoggerFactory.getLogger(PortListener.class);
  private static final int BACKLOG = 512;
  private static final int CHUNK = 64 * 1024;
  private static final Duration ACCEPT_PAUSE = Duration.ofMillis(200);

  /**
   * The far end of a tunnel.
   *
   * @param connector connects, or returns nothing if that is refused
   * @param onUse called for the traffic that {@code use} counts
   */
  public record Destination(IOSupplier<Optional<Channel>> connector, UseRule use, Runnable onUse) {}

  private final ServerSocket server;
  private final Set<Closeable> open = ConcurrentHashMap.newKeySet();

  private PortListener(ServerSocket server) {
    this.server = server;
  }

  /** Takes a port, or any free one for 0. Connections wait until {@link #serve} is called. */
  @SuppressWarnings("AddressSelection") // The loopback address that Java prefers may be ::1.
  public static PortListener bind(int port) {
    try {
      return new PortListener(new ServerSocket(port, BACKLOG, InetAddress.getByName(ADDRESS)));
    } catch (IOException e) {
      throw new ClusterException(
          "Cannot listen on port %d of this machine: %s. Name another local port, or none to get a free one."
              .formatted(port, e.getMessage()),
          e);
    }
  }

  public int number() {
    return server.getLocalPort();
  }

  public void serve(Destination destination) {
    Threads.start("tunnel-" + number(), () -> accept(destination));
  }

  private void accept(Destination destination) {
    while (!server.isClosed()) {
      try {
        Socket socket = server.accept();
        Threads.execute(() -> join(socket, destination));
      } catch (IOException e) {
        LOG.debug("Port {} accepted no connection: {}", number(), e.getMessage());
        Waits.sleep(ACCEPT_PAUSE);
      }
    }
  }

  private void join(Socket socket, Destination destination) {
    try (socket) {
      track(socket);
      socket.setTcpNoDelay(true);
      // Closing sends a reset until the node's side has ended normally, so that the client
      // never takes a dropped link for the end of the data.
      socket.setSoLinger(true, 0);
      Optional<Channel> connected = destination.connector().get();
      if (connected.isPresent()) {
        carry(socket, connected.get(), destination);
      }
    } catch (IOException | ClusterException e) {
      LOG.debug("A connection to port {} ended: {}", number(), e.getMessage());
    } finally {
      open.remove(socket);
    }
  }

  private void carry(Socket socket, Channel channel, Destination destination) throws IOException {
    Closeable remote = channel::close;
    try (remote) {
      track(remote);
      CompletableFuture<Void> sending = Threads.run(() -> send(socket, channel, destination));
      OutputStream client = socket.getOutputStream();
      byte[] chunk = new byte[CHUNK];
      for (int length; (length = channel.input().read(chunk)) >= 0; ) {
        if (destination.use().received().test(length)) {
          destination.onUse().run();
        }
        client.write(chunk, 0, length);
      }
      socket.setSoLinger(false, 0);
      socket.shutdownOutput();
      Waits.get(sending);
    } finally {
      open.remove(remote);
    }
  }

  private static void send(Socket socket, Channel channel, Destination destination) {
    boolean reading = true;
    try {
      InputStream client = socket.getInputStream();
      byte[] chunk = new byte[CHUNK];
      for (int length; (length = client.read(chunk)) >= 0; reading = true) {
        reading = false;
        if (destination.use().sent().test(chunk, length)) {
          destination.onUse().run();
        }
        channel.output().write(chunk, 0, length);
        channel.output().flush();
      }
      reading = false;
      channel.output().close();
    } catch (IOException e) {
      // If the client failed, nobody wants the reply. If the write to the node failed, the
      // server may only have stopped reading, and its reply must still get through.
      if (reading) {
        channel.close();
      }
    }
  }

  private void track(Closeable end) throws IOException {
    open.add(end);
    if (server.isClosed()) {
      throw new IOException("the tunnel is closed");
    }
  }

  @Override
  public void close() {
    IOUtils.closeQuietly(server);
    open.forEach(IOUtils::closeQuietly);
  }
}
