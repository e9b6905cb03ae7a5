package dev.berth;

import java.io.InputStream;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;

/**
 * One stream of output, kept on the cluster. It can be read any number of times and from any
 * offset, in bounded memory; each byte comes once, across reconnects. Thread-safe.
 */
public interface Log {
  /** Returns how many bytes have been written so far. */
  long size();

  /**
   * Returns bytes from {@code offset} on that have been written so far, without waiting for more:
   * at most {@code limit} and at most 1 MiB.
   */
  byte[] read(long offset, int limit);

  /** Opens the bytes from {@code offset} on. Reads wait for more until the work ends. */
  InputStream open(long offset);

  /**
   * Passes on the lines, from the start until the work ends, on the calling thread. A carriage
   * return also ends a line, so each state of a progress bar comes as it is drawn. The text is read
   * as UTF-8, and a line of more than 1 MiB comes in parts.
   */
  default void follow(Consumer<String> lines) {
    follow(0, lines);
  }

  /** Like {@link #follow(Consumer)}, from a byte offset. */
  void follow(long offset, Consumer<String> lines);

  /** Like {@link #follow(long, Consumer)}, on a thread of Berth's. Cancel the future to stop. */
  CompletableFuture<Void> followAsync(long offset, Consumer<String> lines);
}
