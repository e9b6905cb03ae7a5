package dev.berth.jvm.internal.pool;

import dev.berth.Cluster;
import dev.berth.ClusterException;
import dev.berth.ConnectionException;
import dev.berth.ConnectionException.Kind;
import java.util.concurrent.atomic.AtomicBoolean;

/** Passes the need for a login from a pool's threads, which may not prompt, to a user who waits. */
final class PendingLogin {
  private final Cluster cluster;
  private final AtomicBoolean needed = new AtomicBoolean();

  PendingLogin(Cluster cluster) {
    this.cluster = cluster;
  }

  void note(ConnectionException e) {
    if (needsUser(e) && !needed.getAndSet(true)) {
      cluster.notice("pool", "Results wait for a new login, which the next get() asks for.");
    }
  }

  /**
   * Logs in again, if a pool's thread could not.
   *
   * @throws ConnectionException if the login is refused
   */
  void promptIfNeeded() throws InterruptedException {
    if (needed.getAndSet(false)) {
      try {
        cluster.files().exists("/");
      } catch (ClusterException e) {
        if (Thread.interrupted()) {
          throw new InterruptedException();
        }
        if (e instanceof ConnectionException link && needsUser(link)) {
          throw e;
        }
      }
    }
  }

  private static boolean needsUser(ConnectionException e) {
    return e.kind() == Kind.AUTHENTICATION || e.kind() == Kind.HOST_KEY;
  }
}
