package dev.berth;

import org.jspecify.annotations.Nullable;

/** The cluster cannot be reached, or does not let the user in. */
public final class ConnectionException extends ClusterException {
  private static final long serialVersionUID = 1;

  /** What stands in the way. More kinds may come. */
  public enum Kind {
    /** The host's name does not resolve. */
    UNKNOWN_HOST,
    /** No route, a refused connection, or no answer. */
    UNREACHABLE,
    /** The host's key is changed, revoked, or unknown and not accepted. */
    HOST_KEY,
    /** The key, password or code was refused, or nobody could be asked for it. */
    AUTHENTICATION,
    /** A link that worked has gone, and has not come back in time. */
    LOST
  }

  private final Kind kind;

  private ConnectionException(Kind kind, String message, @Nullable Throwable cause) {
    super(message, cause);
    this.kind = kind;
  }

  /** Makes an error of the given kind. */
  public static ConnectionException of(Kind kind, String message, @Nullable Throwable cause) {
    return new ConnectionException(kind, message, cause);
  }

  /** Returns what stands in the way. */
  public Kind kind() {
    return kind;
  }
}
