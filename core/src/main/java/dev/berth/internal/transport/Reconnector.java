package dev.berth.internal.transport;

import static dev.berth.internal.transport.Transport.isRefusal;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.berth.ClusterException;
import dev.berth.ConnectionException;
import dev.berth.ConnectionException.Kind;
import dev.berth.internal.util.Deadline;
import dev.berth.internal.util.PromptPermit;
import dev.berth.internal.util.Threads;
import dev.berth.internal.util.Waits;
import dev.berth.spi.Reply;
import dev.berth.spi.Script;
import dev.berth.spi.Units;
import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Keeps one connection and one session to a host, and reconnects on demand, with back-off. A login
 * prompts only while a user's call waits for it, and a refused login is never retried in the
 * background.
 */
final class Reconnector {
  private static final Logger LOG = LoggerFactory.getLogger(Reconnector.class);
  private static final Duration FIRST_BACK_OFF = Duration.ofMillis(200);
  private static final Duration LONGEST_BACK_OFF = Duration.ofSeconds(10);
  private static final Duration SHELL_START_TIMEOUT = Duration.ofMinutes(2);
  private static final Script LOGIN =
      Script.read(Reconnector.class.getResourceAsStream("login.sh"));
  private static final Script NOTHING = Script.line(":");

  /** A session, and the connection that it runs in. */
  record ConnectedSession(Connection connection, Session session) {
    void close() {
      session.close();
      connection.close();
    }
  }

  /**
   * One try to connect, which all waiting callers share.
   *
   * @param mayHavePrompted is set once its login starts with the right to prompt
   */
  private record ConnectAttempt(
      CompletableFuture<ConnectedSession> result, AtomicBoolean mayHavePrompted) {}

  private final String name;
  private final Transport transport;
  private final boolean loginShell;
  private final String setup;

  private @Nullable ConnectedSession current;
  private @Nullable ConnectAttempt attempt;
  private @Nullable ConnectionException needsUser;
  private @Nullable ClusterException closed;
  private Deadline nextTry = Deadline.now();
  private Duration backOff = FIRST_BACK_OFF;

  Reconnector(String name, Transport transport, boolean loginShell, String setup) {
    this.name = name;
    this.transport = transport;
    this.loginShell = loginShell;
    this.setup = setup;
  }

  /** Returns a working session. It makes at least one try, and more until the deadline. */
  ConnectedSession connected(Deadline deadline) {
    if (needsUser() && transport.isLoggedIn()) {
      // The user has logged in by another call since.
      synchronized (this) {
        needsUser = null;
      }
    }
    try (PromptPermit permit = new PromptPermit()) {
      while (true) {
        ConnectAttempt awaited;
        synchronized (this) {
          throwIfClosed();
          if (current != null && current.session.isAlive()) {
            return current;
          }
          // Read on each round, since the user may give up waiting between two tries.
          boolean userWaits = permit.getAsBoolean();
          if (needsUser != null && !userWaits) {
            throw needsUser;
          }
          if (attempt == null) {
            // A reconnect first tries without the user, who is asked only if that is refused.
            boolean mayPrompt = userWaits && (current == null || needsUser != null);
            AtomicBoolean prompted = new AtomicBoolean();
            BooleanSupplier whileUserWaits = mayPrompt ? permit : () -> false;
            attempt =
                new ConnectAttempt(
                    Threads.onBehalf(whileUserWaits, () -> tryToConnect(prompted)), prompted);
          }
          awaited = attempt;
        }
        try {
          return Waits.get(awaited.result);
        } catch (ConnectionException e) {
          throwIfClosed();
          // After a try that may have asked the user, only a new call starts another.
          boolean prompted = awaited.mayHavePrompted.get();
          if (isRefusal(e) ? prompted : deadline.passed() || (prompted && e.kind() == Kind.LOST)) {
            throw e;
          }
        }
      }
    }
  }

  /** Tells whether the link stays down until a user's thread asks for it. */
  synchronized boolean needsUser() {
    return needsUser != null;
  }

  synchronized boolean isUp() {
    return current != null && current.session.isAlive();
  }

  synchronized void throwIfClosed() {
    if (closed != null) {
      throw closed;
    }
  }

  void close(ClusterException why) {
    ConnectedSession last;
    synchronized (this) {
      if (closed != null) {
        return;
      }
      closed = why;
      last = current;
      if (attempt != null) {
        attempt.result.completeExceptionally(why);
      }
    }
    if (last != null) {
      last.close();
    }
  }

  private ConnectedSession tryToConnect(AtomicBoolean mayHavePrompted) {
    try {
      ConnectedSession fresh = open(mayHavePrompted);
      synchronized (this) {
        current = fresh;
        needsUser = null;
        backOff = FIRST_BACK_OFF;
        // This avoids a tight loop if each new session dies as soon as it is used.
        nextTry = Deadline.in(backOff);
        if (closed == null) {
          return fresh;
        }
      }
      fresh.close();
      return fresh;
    } catch (ConnectionException e) {
      LOG.debug("No link to {}: {}", name, e.getMessage());
      synchronized (this) {
        needsUser = isRefusal(e) ? e : needsUser;
        nextTry = Deadline.in(isRefusal(e) ? Duration.ZERO : backOff);
        backOff = Deadline.shorter(backOff.multipliedBy(2), LONGEST_BACK_OFF);
      }
      throw e;
    } finally {
      synchronized (this) {
        attempt = null;
      }
    }
  }

  private ConnectedSession open(AtomicBoolean mayHavePrompted) {
    ConnectedSession old;
    Duration untilNextTry;
    synchronized (this) {
      old = current;
      untilNextTry = nextTry.left();
    }
    Waits.sleep(untilNextTry);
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
    // Decided only now, because the caller may have left during the back-off.
    mayHavePrompted.set(!Threads.inBackground());
    return start(transport.connect(mayHavePrompted.get()));
  }

  private Channel startBash(Connection connection) throws IOException {
    Channel channel = connection.exec("bash");
    if (loginShell) {
      try {
        // login.sh reads the user's login files, also where they start another shell. Bash reads a
        // compound command whole and no further, so login.sh can look for the last line.
        channel.output().write(("{\n" + LOGIN.text() + "exit\n}\n# unread\n").getBytes(UTF_8));
      } catch (IOException ended) {
        // The session's reader fails too, and has the server's message.
      }
    }
    return channel;
  }

  private ConnectedSession start(Connection connection) {
    try {
      Session session = new Session(name, startBash(connection), setup);
      if (!Waits.isDoneWithin(session.ready(), SHELL_START_TIMEOUT)) {
        session.close();
        throw new IOException(
            "bash gave no answer in %s. Check that no start-up file waits for input."
                .formatted(Units.format(SHELL_START_TIMEOUT)));
      }
      connection.probeWith(
          () -> {
            CompletableFuture<Reply> unused = session.send(NOTHING);
          });
      return new ConnectedSession(connection, Waits.get(session.ready()));
    } catch (IOException | LinkCutException e) {
      connection.close();
      throw ConnectionException.of(Kind.LOST, "No shell on " + name + ". " + e.getMessage(), e);
    }
  }
}
