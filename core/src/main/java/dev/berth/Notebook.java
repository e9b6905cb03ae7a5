package dev.berth;

import java.net.URI;

/**
 * A Jupyter server on an allocation's node, with a tunnel to it. The server lasts as long as the
 * allocation, and the tunnel as long as this program. Thread-safe.
 */
public interface Notebook extends AutoCloseable {
  /**
   * Returns the address for a browser or an editor: on 127.0.0.1, with the token as its query.
   * Whoever has it can run code as you.
   */
  URI url();

  /** Returns the token alone, for the header {@code Authorization: token ...}. */
  String token();

  /** Tells whether the server still runs. */
  boolean isRunning();

  /** Returns the server's log, which does not hold the token. */
  Log log();

  /**
   * Waits until the server is shut down, which keeps a program and its tunnel alive meanwhile. It
   * outlasts a dropped link, however long.
   *
   * @throws ConnectionException if a login that took an answer or a push did not bring the link
   *     back
   * @throws ClusterException if Jupyter dies, with the end of its log, or if the allocation ends
   */
  void await();

  /** Shuts the server and its kernels down, and closes the tunnel. The allocation goes on. */
  @Override
  void close();
}
