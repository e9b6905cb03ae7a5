package dev.berth.internal.transport;

import dev.berth.ClusterException;
import org.jspecify.annotations.Nullable;

/** A request got no usable reply, as when its session ended, so it may or may not have run. */
public final class LinkCutException extends ClusterException {
  private static final long serialVersionUID = 1;

  public LinkCutException(String message, @Nullable Throwable cause) {
    super(message, cause);
  }
}
