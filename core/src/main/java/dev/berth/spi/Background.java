package dev.berth.spi;

import dev.berth.internal.util.Threads;

/** Threads for a module that calls Berth while no user waits. */
public final class Background {
  private Background() {}

  /**
   * Starts a daemon thread named {@code berth-NAME}, which JShell's Ctrl-C does not stop. A call on
   * it never prompts for a login: where that is needed, it throws a {@link
   * dev.berth.ConnectionException}.
   */
  public static Thread start(String name, Runnable work) {
    return Threads.start(name, work);
  }
}
