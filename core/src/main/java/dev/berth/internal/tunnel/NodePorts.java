package dev.berth.internal.tunnel;

import dev.berth.internal.transport.Channel;
import java.io.IOException;
import java.util.List;
import java.util.Optional;

/** Connects to the TCP ports of a node. Thread-safe. */
public interface NodePorts extends AutoCloseable {
  /** Returns where a server on the node may listen, in the order to try. */
  static List<String> addresses(String host) {
    return List.of("127.0.0.1", "::1", host);
  }

  /** Connects to a port, or returns nothing if no server listens there. */
  Optional<Channel> connect(int port) throws IOException;

  @Override
  default void close() {}
}
