package dev.berth.internal.tunnel;

import dev.berth.internal.transport.Channel;
import dev.berth.internal.transport.Link;
import dev.berth.internal.transport.ssh.PortForwarder;
import dev.berth.spi.Script;
import dev.berth.spi.Sh;
import java.io.IOException;
import java.util.Optional;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Runs scripts on a node with their input and output as streams. They share one {@link BridgeSshd},
 * where each pipe would cost a job step. Where that does not work, each is relayed.
 */
public final class NodeStreams implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(NodeStreams.class);
  private static final int MOST_AT_ONCE = 1000;

  private final BridgeSshd sshd;

  public NodeStreams(Link link, String folder) {
    this.sshd = new BridgeSshd(link, folder, MOST_AT_ONCE);
  }

  /**
   * Starts a bash script that first prints a newline, or returns nothing if it exits without.
   *
   * @param file the script's path on the node
   */
  public Optional<Channel> open(String file) throws IOException {
    try {
      return openOnce(file);
    } catch (IOException cut) {
      // A dropped link shows only when it is used. No data has been sent, so a retry is safe.
      LOG.debug("Starting {} again: {}", file, cut.getMessage());
      return openOnce(file);
    }
  }

  private Optional<Channel> openOnce(String file) throws IOException {
    String line = "exec bash " + Sh.quote(file);
    PortForwarder forwarder = sshd.forwarder();
    if (forwarder == null) {
      return sshd.relay(Script.line(line));
    }
    try {
      return BridgeSshd.ifAnswering(forwarder.exec(line));
    } catch (IOException e) {
      forwarder.close();
      throw e;
    }
  }

  @Override
  public void close() {
    sshd.close();
  }
}
