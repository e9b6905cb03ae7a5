package dev.berth;

/** A listener's registration. */
public interface Subscription extends AutoCloseable {
  /** Ends it. */
  @Override
  void close();
}
