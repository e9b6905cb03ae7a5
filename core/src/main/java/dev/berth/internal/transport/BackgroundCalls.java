package dev.berth.internal.transport;

import dev.berth.ConnectionException;
import dev.berth.internal.util.Deadline;
import dev.berth.internal.util.Waits;
import java.time.Duration;
import java.util.function.Supplier;

/** Calls that are made for a future, on a thread where a login cannot prompt. */
public final class BackgroundCalls {
  private static final Duration BETWEEN_TRIES = Duration.ofMillis(500);

  private BackgroundCalls() {}

  /**
   * Makes a call that is safe to repeat. If the link needs a prompt to come back, the user has
   * {@code timeout} to log in by another call. Until then the tries do not reach the server.
   */
  public static <T> T awaitingLogin(Duration timeout, Supplier<T> call) {
    Deadline deadline = null;
    while (true) {
      try {
        return call.get();
      } catch (ConnectionException e) {
        deadline = deadline == null ? Deadline.in(timeout) : deadline;
        if (!Transport.isRefusal(e) || deadline.passed()) {
          throw e;
        }
      }
      Waits.sleep(BETWEEN_TRIES);
    }
  }
}
