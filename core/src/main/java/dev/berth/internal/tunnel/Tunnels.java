package dev.berth.internal.tunnel;

import dev.berth.ClusterException;
import dev.berth.Tunnel;
import dev.berth.internal.transport.Channel;
import dev.berth.internal.util.Reporter;
import java.io.IOException;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.BiPredicate;
import java.util.function.IntPredicate;

/** The tunnels to one node. */
public final class Tunnels {
  /** Which traffic counts as use of the allocation, and so resets its idle timeout. */
  public record UseRule(BiPredicate<byte[], Integer> sent, IntPredicate received) {
    static final UseRule ANY = new UseRule((bytes, length) -> true, true);

    /** Counts all that is received, or none of it. */
    public UseRule(BiPredicate<byte[], Integer> sent, boolean received) {
      this(sent, length -> received);
    }
  }

  private final String host;
  private final NodePorts ports;
  private final Runnable onUse;
  private final Reporter reporter;
  private final Set<Tunnel> open = ConcurrentHashMap.newKeySet();
  private volatile boolean closed;

  public Tunnels(String host, NodePorts ports, Runnable onUse, Reporter reporter) {
    this.host = host;
    this.ports = ports;
    this.onUse = onUse;
    this.reporter = reporter;
  }

  /** Forwards a local port, or any free one for 0, to a port of the node. */
  public Tunnel open(int remotePort, int localPort) {
    // A tunnel from a port of this machine to itself would connect to itself without end.
    if (ports instanceof LocalPorts && remotePort == localPort) {
      return new SamePort(localPort, remotePort);
    }
    return open(remotePort, PortListener.bind(localPort), UseRule.ANY);
  }

  public Tunnel open(int remotePort, PortListener local, UseRule use) {
    Forward tunnel = new Forward(remotePort, local);
    open.add(tunnel);
    if (closed) {
      tunnel.close();
      throw new ClusterException("The allocation on " + host + " is closed.");
    }
    local.serve(new PortListener.Destination(tunnel::connect, use, onUse));
    return tunnel;
  }

  public void close() {
    closed = true;
    open.forEach(Tunnel::close);
    ports.close();
  }

  private record SamePort(int localPort, int remotePort) implements Tunnel {
    @Override
    public void close() {}
  }

  private final class Forward implements Tunnel {
    private final int remotePort;
    private final PortListener local;
    private final AtomicBoolean refused = new AtomicBoolean();

    Forward(int remotePort, PortListener local) {
      this.remotePort = remotePort;
      this.local = local;
    }

    @Override
    public int localPort() {
      return local.number();
    }

    @Override
    public int remotePort() {
      return remotePort;
    }

    Optional<Channel> connect() throws IOException {
      Optional<Channel> channel = ports.connect(remotePort);
      if (!refused.getAndSet(channel.isEmpty()) && channel.isEmpty()) {
        reporter.notice(toString(), "Nothing listens on port " + remotePort + " of " + host + ".");
      }
      return channel;
    }

    @Override
    public void close() {
      open.remove(this);
      local.close();
    }

    @Override
    public String toString() {
      return "Tunnel %s:%s to %s:%s".formatted(PortListener.ADDRESS, localPort(), host, remotePort);
    }
  }
}
