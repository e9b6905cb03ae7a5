package dev.berth.internal.notebook;

import dev.berth.internal.transport.Channel;
import java.io.IOException;
import java.util.Optional;

/** A way to the TCP ports of a node. Thread-safe. */
interface Route extends AutoCloseable {
  /** Connects to a port, or returns nothing if no server listens there. */
  Optional<Channel> connect(int port) throws IOException;

  @Override
  default void close() {}
}
