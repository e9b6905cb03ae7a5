package dev.berth.internal.transport;

import dev.berth.ClusterException;
import org.jspecify.annotations.Nullable;

/** The session ended before its reply came, so the request may or may not have run. */
public final class LinkCutException extends ClusterException {
  private static final long serialVersionUID = 1;

  public LinkCutException(String message, @Nullable Throwable cause) {
    super(message, cause);
  }
}
