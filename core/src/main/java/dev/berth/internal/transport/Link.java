package dev.berth.internal.transport;

import dev.berth.ClusterException;
import dev.berth.ConnectionException;
import dev.berth.ConnectionException.Kind;
import dev.berth.internal.util.AwakeClock;
import dev.berth.internal.util.Deadline;
import dev.berth.internal.util.Threads;
import dev.berth.internal.util.Waits;
import dev.berth.spi.Reply;
import dev.berth.spi.Script;
import dev.berth.spi.Sh;
import dev.berth.spi.Units;
import java.io.IOException;
import java.time.Duration;
import java.util.OptionalLong;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Runs scripts on one machine, in a bash session that reconnects when the connection drops.
 * Thread-safe.
 */
public final class Link {
  private static final Logger LOG = LoggerFactory.getLogger(Link.class);
  private static final Script EXPORTS = Script.line("export -p");
  private static final Script FREE_PROCESSES =
      Script.read(Link.class.getResourceAsStream("free-processes.sh"));
  private static final int EXIT_ON_TERM = 143;
  private static final Duration BEFORE_REPEAT = Duration.ofMillis(200);
  private static final Duration PROBE_AFTER = Duration.ofSeconds(20);
  private static final Duration STREAM_START_TIMEOUT = Duration.ofMinutes(1);

  private final String name;
  private final Reconnector reconnector;
  private final Duration outageTimeout;
  private final Duration probeAfter;
  private final boolean loginShell;
  private final String setup;
  private volatile @Nullable String exports;

  /**
   * Makes a link that connects on first use.
   *
   * @param loginShell whether the session reads the user's login files; streams get its exported
   *     variables
   * @param setup bash that runs ahead of everything else
   * @param outageTimeout how long a call waits for a dropped connection to come back
   */
  public Link(
      String name, Transport transport, boolean loginShell, String setup, Duration outageTimeout) {
    this(name, transport, loginShell, setup, outageTimeout, PROBE_AFTER);
  }

  /** Makes a link that probes its shell once a request has waited for {@code probeAfter}. */
  Link(
      String name,
      Transport transport,
      boolean loginShell,
      String setup,
      Duration outageTimeout,
      Duration probeAfter) {
    this.probeAfter = probeAfter;
    this.name = name;
    this.reconnector = new Reconnector(name, transport, loginShell, setup);
    this.outageTimeout = outageTimeout;
    this.loginShell = loginShell;
    this.setup = setup;
    AwakeClock.opened(this);
  }

  /** Connects now, with a single try. */
  public void connect() {
    reconnector.connected(Deadline.now());
  }

  /** Runs a script that is safe to repeat, and repeats it if the link is cut. */
  public Reply run(Script script) {
    Deadline deadline = null;
    while (true) {
      Deadline sent = Deadline.in(outageTimeout);
      Session session = connected(deadline == null ? sent : deadline).session();
      try {
        return call(session, script);
      } catch (LinkCutException e) {
        boolean cut = !session.isAlive();
        // If the request had long been running when the link dropped, the timeout starts again.
        if (deadline == null || (cut && sent.passed())) {
          deadline = Deadline.in(outageTimeout);
        } else if (deadline.passed()) {
          throw cut ? lost(e) : afterOutage("A request failed again and again for", e);
        } else if (!cut) {
          Waits.sleep(BEFORE_REPEAT);
        }
        LOG.debug("Repeating a request: {}", e.getMessage());
      }
    }
  }

  /** Returns how many more processes the user may start there, if there is a limit. */
  public OptionalLong freeProcesses() {
    String count = run(FREE_PROCESSES).stdout().strip();
    return count.matches("-?\\d{1,18}")
        ? OptionalLong.of(Long.parseLong(count))
        : OptionalLong.empty();
  }

  /**
   * Sends a script once, after waiting for the link if it is down.
   *
   * @throws LinkCutException if it is unknown whether the script ran
   */
  public Reply runOnce(Script script) {
    return call(connected(Deadline.in(outageTimeout)).session(), script);
  }

  /**
   * Starts a script with its input and output as a stream, in an SSH session of its own if the
   * server allows another, and else as a relay. The stream does not reconnect.
   */
  public Channel openStream(Script script) {
    Reconnector.ConnectedSession current = connected(Deadline.in(outageTimeout));
    String variables = loginShell ? exports() : setup;
    CompletableFuture<Channel> opening =
        Threads.supply(
            () -> open(current.connection(), "{\n:\n" + variables + "\n} 2>/dev/null", script));
    boolean handedOver = false;
    try {
      if (Waits.isDoneWithin(opening, STREAM_START_TIMEOUT)
          && !opening.isCompletedExceptionally()) {
        reconnector.throwIfClosed();
        handedOver = true;
        return opening.join();
      }
    } finally {
      if (!handedOver) {
        CompletableFuture<Void> unused = opening.thenAccept(Channel::close);
      }
    }
    return openRelay(script);
  }

  /** Like {@link #openStream}, but always inside the existing SSH session, which is slower. */
  public Channel openRelay(Script script) {
    Session session = connected(Deadline.in(outageTimeout)).session();
    return unlessClosed(() -> new RelayChannel(session, code(script), probeAfter));
  }

  /**
   * Logs in again if that needs a prompt, which background work cannot show. For a user's thread
   * that waits on such work.
   *
   * @throws ConnectionException if that login is refused
   */
  public void promptIfNeeded() {
    reconnector.throwIfClosed();
    if (reconnector.needsUser() && !Threads.inBackground()) {
      try {
        connect();
      } catch (ConnectionException e) {
        if (!Transport.isUnreachable(e)) {
          throw e;
        }
      }
    }
  }

  /** Tells whether a call would be sent without reconnecting first. */
  public boolean isUp() {
    return reconnector.isUp();
  }

  /** Ends the link for good. Calls in flight, and all later ones, throw {@code why}. */
  public void close(ClusterException why) {
    AwakeClock.closed(this);
    reconnector.close(why);
  }

  private Reconnector.ConnectedSession connected(Deadline deadline) {
    try {
      return reconnector.connected(deadline);
    } catch (ConnectionException e) {
      throw Transport.isRefusal(e) ? e : lost(e);
    }
  }

  private ConnectionException lost(ClusterException cause) {
    return afterOutage("The link to " + name + " is down, and did not come back within", cause);
  }

  private ConnectionException afterOutage(String what, ClusterException cause) {
    String limit = " the profile's outageTimeout of " + Units.format(outageTimeout) + ". ";
    return ConnectionException.of(Kind.LOST, what + limit + cause.getMessage(), cause);
  }

  /** Closing the link ends its session, which the caller must not take for a cut and repeat. */
  private <T> T unlessClosed(Supplier<T> request) {
    try {
      return request.get();
    } catch (LinkCutException e) {
      reconnector.throwIfClosed();
      throw e;
    }
  }

  private Reply call(Session session, Script script) {
    return unlessClosed(() -> request(session, script));
  }

  private Reply request(Session session, Script script) {
    CompletableFuture<Reply> reply = session.send(script);
    if (!session.await(reply, script.timeout(), probeAfter)) {
      throw new ClusterException(
          "%s gave no answer in %s. Its file system or its scheduler may hang; try again later."
              .formatted(name, Units.format(script.timeout())));
    }
    Reply answer = Waits.get(reply);
    // When a job or a login ends, every process gets TERM, and a request may die before its shell.
    if (answer.exitCode() == EXIT_ON_TERM) {
      Waits.sleep(BEFORE_REPEAT);
      throw new LinkCutException("A request on " + name + " was ended by a TERM signal.", null);
    }
    return answer;
  }

  private String exports() {
    String known = exports;
    if (known == null) {
      known = run(EXPORTS).stdout();
      exports = known;
    }
    return known;
  }

  private static Channel open(Connection connection, String before, Script script)
      throws IOException {
    Channel channel = connection.exec("bash");
    try {
      Handshake handshake = new Handshake();
      channel.output().write(handshake.request(before, code(script)));
      channel.output().flush();
      handshake.skipNoise(channel.input());
      return channel;
    } catch (IOException | RuntimeException e) {
      channel.close();
      throw e;
    }
  }

  private static String code(Script script) {
    return "set -- " + Sh.join(script.arguments()) + "\n" + script.text();
  }
}
