package dev.berth.internal.tunnel;

import dev.berth.internal.transport.Channel;
import dev.berth.internal.transport.Link;
import dev.berth.internal.transport.ssh.PortForwarder;
import dev.berth.internal.util.Scripts;
import dev.berth.spi.Script;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Reaches the ports of a remote node. All connections share one {@code sshd -i} inside the job,
 * which costs one job step. Where that does not work, each is relayed through the allocation's
 * bridge.
 */
public final class BridgedPorts implements NodePorts {
  private static final Logger LOG = LoggerFactory.getLogger(BridgedPorts.class);
  private static final Script CONNECT = Scripts.load("tunnel/connect.sh");

  private final BridgeSshd sshd;
  private final List<String> addresses;

  public BridgedPorts(Link link, String folder, String host) {
    this.sshd = new BridgeSshd(link, folder, 0);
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
    PortForwarder forwarder = sshd.forwarder();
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
    return sshd.relay(CONNECT.with(arguments));
  }

  @Override
  public void close() {
    sshd.close();
  }
}
