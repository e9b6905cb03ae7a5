package dev.berth.internal.transport;

/** A way to one host. It outlives its connections, so that it can log in again after a cut. */
public interface Transport {
  /**
   * Logs in. Called on one of Berth's own daemon threads.
   *
   * @param mayPrompt false for a reconnect that no caller waits for: it must neither ask the user
   *     nor start a second factor, and fails with {@code AUTHENTICATION} where it would have to
   * @throws dev.berth.ConnectionException with the cause and the mend
   */
  Connection connect(boolean mayPrompt);

  /** Tells whether the last try to log in may have cost the user an answer or a push. */
  default boolean troubledUser() {
    return false;
  }

  /**
   * Returns the line that a user types in a terminal on this machine to run the bash line {@code
   * command} on the host, with a terminal attached.
   */
  String terminalCommand(String command);
}
