package dev.berth.internal.util;

import dev.berth.ClusterException;

/** The caller was interrupted or the cluster was closed, so nothing retries or falls back. */
public final class AbortedException extends ClusterException {
  private static final long serialVersionUID = 1;

  public AbortedException(String message) {
    super(message);
  }

  AbortedException(InterruptedException cause) {
    super("Interrupted while waiting for the cluster.", cause);
  }
}
