package dev.berth.internal.tunnel;

import dev.berth.ClusterException;
import dev.berth.internal.transport.Channel;
import dev.berth.internal.transport.Link;
import dev.berth.internal.transport.ssh.PortForwarder;
import dev.berth.internal.util.Deadline;
import dev.berth.internal.util.Scripts;
import dev.berth.internal.util.Threads;
import dev.berth.internal.util.Waits;
import dev.berth.spi.Reply;
import dev.berth.spi.Script;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One {@code sshd -i} in a further bridge, which carries many streams for one job step. It is
 * started on first use, and again after a cut.
 */
final class BridgeSshd implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(BridgeSshd.class);
  private static final Script SSHD = Scripts.load("tunnel/sshd.sh");
  private static final Duration LOGIN = Duration.ofSeconds(45);
  private static final Duration FIRST_PAUSE = Duration.ofSeconds(5);

  private final Link link;
  private final String keys;
  private final int commands;
  private volatile @Nullable PortForwarder current;
  private volatile boolean closed;
  private Duration pause = FIRST_PAUSE;
  private Deadline nextTry = Deadline.now();

  /**
   * Does no I/O.
   *
   * @param commands how many commands it may run at once
   */
  BridgeSshd(Link link, String folder, int commands) {
    this.link = link;
    this.keys = folder + "/tunnel-" + UUID.randomUUID();
    this.commands = commands;
  }

  /** Runs a script through the allocation's own bridge, for when there is no forwarder. */
  Optional<Channel> relay(Script script) throws IOException {
    try {
      return ifAnswering(link.openRelay(script));
    } catch (ClusterException e) {
      throw new IOException(e.getMessage(), e);
    }
  }

  /** Takes the newline by which a script says that it is connected, or closes the channel. */
  static Optional<Channel> ifAnswering(Channel channel) throws IOException {
    boolean connected = false;
    try {
      connected = channel.input().read() >= 0;
      return connected ? Optional.of(channel) : Optional.empty();
    } finally {
      if (!connected) {
        channel.close();
      }
    }
  }

  /** Returns the login to the sshd, or null where that does not work. */
  synchronized @Nullable PortForwarder forwarder() throws IOException {
    PortForwarder forwarder = current;
    if (forwarder != null && forwarder.isAlive()) {
      return forwarder;
    }
    if (!nextTry.passed()) {
      return null;
    }
    forwarder = new PortForwarder();
    current = forwarder;
    if (closed) {
      throw new IOException("The tunnel is closed.");
    }
    if (logIn(forwarder)) {
      pause = FIRST_PAUSE;
      return forwarder;
    }
    forwarder.close();
    // Each try may cost a job step, so back off fast on a node where sshd never works.
    nextTry = Deadline.in(pause);
    pause = Deadline.shorter(pause.multipliedBy(10), Duration.ofDays(1));
    return null;
  }

  private boolean logIn(PortForwarder forwarder) {
    Reply prepared = link.run(SSHD.with("prepare", keys, forwarder.authorizedKey()));
    List<String> userAndKey = prepared.stdout().lines().toList();
    if (!prepared.ok() || userAndKey.size() != 2) {
      LOG.debug("Using relays, as the node has no sshd or ssh-keygen: {}", prepared.complaint());
      return false;
    }
    Channel stream = link.openStream(SSHD.with("serve", keys, Integer.toString(commands)));
    CompletableFuture<Boolean> login =
        Threads.supply(
            () -> {
              forwarder.logIn(stream, userAndKey.get(0), userAndKey.get(1));
              return true;
            });
    try {
      return Waits.isDoneWithin(login, LOGIN) && Waits.get(login);
    } catch (ClusterException e) {
      LOG.debug("Using relays, as the node's sshd failed: {}", stream.errorTail(), e);
      return false;
    }
  }

  @Override
  public void close() {
    closed = true;
    PortForwarder forwarder = current;
    if (forwarder != null) {
      forwarder.close();
    }
  }
}
