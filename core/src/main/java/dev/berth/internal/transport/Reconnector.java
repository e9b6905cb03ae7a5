package dev.berth.internal.transport;

import dev.berth.ClusterException;
import dev.berth.ConnectionException;
import dev.berth.ConnectionException.Kind;
import dev.berth.internal.util.Deadline;
import dev.berth.internal.util.Threads;
import dev.berth.internal.util.Waits;
import dev.berth.spi.Reply;
import dev.berth.spi.Script;
import dev.berth.spi.Units;
import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Keeps one connection and one session to a host, and brings them back on demand, with back-off.
 * Only a user's own thread leads to a prompt, and a refusal is never retried in the background.
 */
final class Reconnector {
  private static final Logger LOG = LoggerFactory.getLogger(Reconnector.class);
  private static final Duration FIRST_PAUSE = Duration.ofMillis(200);
  private static final Duration LONGEST_PAUSE = Duration.ofSeconds(10);
  private static final Duration SHELL_START = Duration.ofMinutes(2);
  private static final Script NOTHING = Script.line(":");

  /** A session, and the connection that it runs in. */
  record Line(Connection connection, Session session) {}

  private final String name;
  private final Transport transport;
  private final String shell;
  private final String setup;

  private @Nullable Line line;
  private @Nullable CompletableFuture<Line> dialing;
  private boolean dialingMayPrompt;
  private @Nullable ConnectionException needsUser;
  private @Nullable ClusterException closed;
  private Deadline nextTry = Deadline.now();
  private Duration pause = FIRST_PAUSE;

  Reconnector(String name, Transport transport, String shell, String setup) {
    this.name = name;
    this.transport = transport;
    this.shell = shell;
    this.setup = setup;
  }

  /** Returns a working line. It makes at least one try, and more until the deadline. */
  Line line(Deadline deadline) {
    while (true) {
      // The user may give up waiting between two tries.
      boolean userWaits = !Threads.inBackground();
      CompletableFuture<Line> attempt;
      boolean prompting;
      synchronized (this) {
        throwIfClosed();
        if (line != null && line.session.isAlive()) {
          return line;
        }
        if (needsUser != null && !userWaits) {
          throw needsUser;
        }
        if (dialing == null) {
          boolean mayPrompt = userWaits && (line == null || needsUser != null);
          dialingMayPrompt = mayPrompt;
          dialing =
              mayPrompt ? Threads.onBehalf(() -> dial(true)) : Threads.supply(() -> dial(false));
        }
        attempt = dialing;
        prompting = dialingMayPrompt;
      }
      try {
        return Waits.get(attempt);
      } catch (ConnectionException e) {
        throwIfClosed();
        // Once the user may have been asked, only the user starts another try.
        if (isRefusal(e) ? prompting : deadline.passed() || (prompting && e.kind() == Kind.LOST)) {
          throw e;
        }
      }
    }
  }

  /** Tells whether the link stays down until a user's thread asks for it. */
  synchronized boolean needsUser() {
    return needsUser != null;
  }

  synchronized boolean isUp() {
    return line != null && line.session.isAlive();
  }

  synchronized boolean isClosed() {
    return closed != null;
  }

  synchronized void throwIfClosed() {
    if (closed != null) {
      throw closed;
    }
  }

  void close(ClusterException why) {
    Line last;
    synchronized (this) {
      if (closed != null) {
        return;
      }
      closed = why;
      last = line;
      if (dialing != null) {
        dialing.completeExceptionally(why);
      }
    }
    if (last != null) {
      last.session.close();
      last.connection.close();
    }
  }

  private Line dial(boolean mayPrompt) {
    try {
      Line fresh = open(mayPrompt);
      synchronized (this) {
        line = fresh;
        needsUser = null;
        pause = FIRST_PAUSE;
        // A session that dies as soon as it is used is not redialled in a tight loop.
        nextTry = Deadline.in(pause);
        if (closed == null) {
          return fresh;
        }
      }
      fresh.session.close();
      fresh.connection.close();
      return fresh;
    } catch (ConnectionException e) {
      LOG.debug("No link to {}: {}", name, e.getMessage());
      synchronized (this) {
        needsUser = isRefusal(e) ? e : needsUser;
        nextTry = Deadline.in(isRefusal(e) ? Duration.ZERO : pause);
        pause = Deadline.shorter(pause.multipliedBy(2), LONGEST_PAUSE);
      }
      throw e;
    } finally {
      synchronized (this) {
        dialing = null;
      }
    }
  }

  private Line open(boolean mayPrompt) {
    Line old;
    Duration rest;
    synchronized (this) {
      old = line;
      rest = nextTry.left();
    }
    Waits.sleep(rest);
    throwIfClosed();
    if (old != null && old.connection.isAlive()) {
      try {
        return start(old.connection);
      } catch (ConnectionException e) {
        LOG.debug("The old connection to {} is of no use: {}", name, e.getMessage());
      }
    } else if (old != null) {
      old.connection.close();
    }
    return start(transport.connect(mayPrompt));
  }

  private Line start(Connection connection) {
    try {
      Channel channel =
          shell.equals(LoginShell.COMMAND) ? LoginShell.start(connection) : connection.exec(shell);
      Session session = new Session(name, channel, setup);
      if (!Waits.isDoneWithin(session.ready(), SHELL_START)) {
        session.close();
        throw new IOException(
            "bash gave no answer in "
                + Units.format(SHELL_START)
                + ". Check that no start-up file waits for input.");
      }
      connection.probeWith(
          () -> {
            CompletableFuture<Reply> unused = session.send(NOTHING);
          });
      return new Line(connection, Waits.get(session.ready()));
    } catch (IOException | LinkCutException e) {
      connection.close();
      throw ConnectionException.of(Kind.LOST, "No shell on " + name + ". " + e.getMessage(), e);
    }
  }

  private static boolean isRefusal(ConnectionException e) {
    return e.kind() == Kind.AUTHENTICATION || e.kind() == Kind.HOST_KEY;
  }
}
