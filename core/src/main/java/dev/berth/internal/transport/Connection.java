package dev.berth.internal.transport;

import java.io.IOException;

/** One login. When it dies, reads on all of its channels end or fail. Thread-safe. */
public interface Connection extends AutoCloseable {
  /**
   * Starts a command through the user's login shell, with no terminal.
   *
   * @param command plain words that every shell reads alike, such as {@code bash -l}
   * @throws IOException also when the server allows no more sessions, which leaves this usable
   */
  Channel exec(String command) throws IOException;

  /**
   * Supplies a keep-alive probe, for a connection that has none of its own.
   *
   * @param request makes a running session answer, and does not wait for that
   */
  default void probeWith(Runnable request) {}

  /** Tells whether this is still believed to work. Does no I/O. */
  boolean isAlive();

  @Override
  void close();
}
