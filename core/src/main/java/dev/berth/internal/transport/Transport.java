package dev.berth.internal.transport;

import dev.berth.ConnectionException;
import dev.berth.ConnectionException.Kind;

/** A way to one host. It outlives its connections, so that it can log in again after a cut. */
public interface Transport {
  /**
   * Logs in. Called on one of Berth's own daemon threads.
   *
   * @param mayPrompt false for a reconnect that no caller waits for: it must neither ask the user
   *     nor start a second factor, and fails with {@code AUTHENTICATION} where it would have to
   * @throws ConnectionException with the cause and how to fix it
   */
  Connection connect(boolean mayPrompt);

  /** Tells whether a login failed on a credential or a host key, so that retrying cannot help. */
  static boolean isRefusal(ConnectionException failure) {
    return failure.kind() == Kind.AUTHENTICATION || failure.kind() == Kind.HOST_KEY;
  }

  /** An unknown name counts, because a site's names often resolve only inside its network. */
  static boolean isUnreachable(ConnectionException failure) {
    return failure.kind() == Kind.UNREACHABLE || failure.kind() == Kind.UNKNOWN_HOST;
  }

  /** Tells whether this goes through another link that is up, so that it needs no login. */
  default boolean isLoggedIn() {
    return false;
  }

  /** Tells whether the last try to log in may have prompted the user or sent a 2FA push. */
  default boolean troubledUser() {
    return false;
  }

  /**
   * Returns the line that a user types in a terminal on this machine to run the bash line {@code
   * command} on the host, with a terminal attached.
   */
  String terminalCommand(String command);
}
