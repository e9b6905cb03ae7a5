package dev.berth.spi;

/** A login session on the cluster, with the user's own {@code PATH}. Thread-safe. */
public interface Shell extends Site {
  /**
   * Runs a script in one round trip. It is sent again if the link is cut, so it must be safe to
   * repeat.
   *
   * @throws dev.berth.ClusterException if no reply comes
   */
  Reply run(Script script);
}
