package dev.berth;

/**
 * A port on this machine's 127.0.0.1 that leads to a port on an allocation's node. It keeps its
 * number across a dropped link: open connections are reset, and new ones wait for the link. It is
 * closed with its allocation. Thread-safe.
 */
public interface Tunnel extends AutoCloseable {
  /** Returns the port to connect to, on 127.0.0.1. */
  int localPort();

  /** Returns the server's port on the node. */
  int remotePort();

  /** Frees the local port and ends its connections. The server goes on. */
  @Override
  void close();
}
