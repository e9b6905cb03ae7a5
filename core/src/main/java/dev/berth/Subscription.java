package dev.berth;

/** A listener's registration with {@link Cluster#onEvent}. Thread-safe. */
public interface Subscription extends AutoCloseable {
  /**
   * Stops the calls to the listener, and drops the events that it has not been given yet. A call
   * that is under way is neither interrupted nor waited for, so the listener itself may call this.
   */
  @Override
  void close();
}
