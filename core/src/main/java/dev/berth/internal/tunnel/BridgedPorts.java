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
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Reaches the ports of a remote node. All connections share one {@code sshd -i} inside the job,
 * which costs one job step. Where that does not work, each is relayed through the allocation's
 * bridge.
 */
public final class BridgedPorts implements NodePorts {
  private static final Logger LOG = LoggerFactory.getLogger(BridgedPorts.class);
  private static final Script SSHD = Scripts.load("tunnel/sshd.sh");
  private static final Script CONNECT = Scripts.load("tunnel/connect.sh");
  private static final Duration LOGIN = Duration.ofSeconds(45);
  private static final Duration FIRST_PAUSE = Duration.ofSeconds(5);

  private final Link link;
  private final String keys;
  private final List<String> addresses;
  private volatile @Nullable PortForwarder current;
  private volatile boolean closed;
  private Duration pause = FIRST_PAUSE;
  private Deadline nextTry = Deadline.now();

  public BridgedPorts(Link link, String folder, String host) {
    this.link = link;
    this.keys = folder + "/tunnel-" + UUID.randomUUID();
    this.addresses = NodePorts.addresses(host);
  }

  @Override
  public Optional<Channel> connect(int port) throws IOException {
    try {
      return connectOnce(port);
    } catch (IOException cut) {
      // A dropped link shows only when it is used. No data has been sent, so a retry is safe.
      LOG.debug("Connecting to port {} again: {}", port, cut.getMessage());
      return connectOnce(port);
    }
  }

  private Optional<Channel> connectOnce(int port) throws IOException {
    PortForwarder forwarder = forwarder();
    if (forwarder == null) {
      return relay(port);
    }
    try {
      for (String address : addresses) {
        Optional<Channel> channel = forwarder.connect(address, port);
        if (channel.isPresent()) {
          return channel;
        }
      }
      return Optional.empty();
    } catch (IOException e) {
      forwarder.close();
      throw e;
    }
  }

  private Optional<Channel> relay(int port) throws IOException {
    List<String> arguments = new ArrayList<>(List.of(Integer.toString(port)));
    arguments.addAll(addresses);
    Channel channel;
    try {
      channel = link.openRelay(CONNECT.with(arguments));
    } catch (ClusterException e) {
      throw new IOException(e.getMessage(), e);
    }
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

  private synchronized @Nullable PortForwarder forwarder() throws IOException {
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
    Channel stream = link.openStream(SSHD.with("serve", keys));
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
