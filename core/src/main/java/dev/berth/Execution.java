package dev.berth;

import java.io.OutputStream;
import java.time.Duration;

/**
 * A command that has been started. Output of more than 8 MiB stays on the node's disk, for {@link
 * #stdoutLog()} to read, until the allocation or the {@link Cluster} is closed. Thread-safe.
 */
public interface Execution extends Output {
  /**
   * Returns the command's standard input. Bytes are sent on {@code flush}, and {@code close} sends
   * end-of-file. If this is never called, {@link #await()} and {@code follow} send end-of-file.
   *
   * @throws IllegalStateException if the input was fixed by {@link Command#stdin(byte[])}
   */
  OutputStream stdin();

  /** Tells whether the command still runs. */
  boolean isRunning();

  /**
   * Waits until the command ends. Giving up does not kill it.
   *
   * @throws JobException if the allocation ends under the command; the message says why
   */
  Result await();

  /**
   * Like {@link #await()}, for a while. After it has timed out, it causes no login prompt.
   *
   * @throws WaitTimeoutException if it still runs after {@code timeout}
   */
  Result await(Duration timeout);

  /** Sends TERM to the command's process group, and KILL five seconds later. Does not wait. */
  void kill();
}
