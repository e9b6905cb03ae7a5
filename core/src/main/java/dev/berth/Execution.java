package dev.berth;

import java.io.OutputStream;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;

/**
 * A command that has been started. Output of more than 8 MiB stays on the node's disk, for {@link
 * #stdoutLog()} to read, until the allocation or the {@link Cluster} is closed. Thread-safe.
 */
public interface Execution extends Output {
  /**
   * Returns the command's standard input. Bytes are sent on {@code flush}, and {@code close} sends
   * end-of-file. Unless this was called before them, {@link #await()}, {@link #onExit()} and {@code
   * follow} send end-of-file.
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

  /**
   * Returns at once with a future of the command's result. Like {@link #await()}, it ends the
   * command's input unless {@link #stdin()} has been called. The future fails where {@code await()}
   * would throw, and when the cluster is closed. After an outage longer than the profile's {@code
   * outageTimeout} the command goes on, and this can be called again.
   *
   * <p>The future holds no thread while it waits, and causes no login prompt. Its continuations may
   * block. Cancelling it does not kill the command.
   */
  CompletableFuture<Result> onExit();

  /** Sends TERM to the command's process group, and KILL five seconds later. Does not wait. */
  void kill();
}
