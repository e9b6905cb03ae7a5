package dev.berth.internal.access;

import dev.berth.ClusterException;
import dev.berth.SshAccess;
import dev.berth.internal.access.ConfigFolder.Entry;
import dev.berth.internal.transport.ssh.config.LocalMachine;
import dev.berth.internal.tunnel.PortListener;
import dev.berth.internal.util.Threads;
import dev.berth.internal.util.Waits;
import java.nio.file.Path;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A host that is in the config, with its local port and its server. */
final class OpenAccess implements SshAccess {
  private static final Logger LOG = LoggerFactory.getLogger(OpenAccess.class);

  private final ConfigFolder config;
  private final Entry entry;
  private final PortListener local;
  private final EditorServer server;
  private final String place;
  private final String directory;
  private volatile boolean closed;

  /**
   * Takes over the entry, the port and the server.
   *
   * @param directory the folder for the editor to open
   */
  OpenAccess(
      ConfigFolder config,
      Entry entry,
      PortListener local,
      EditorServer server,
      String place,
      String directory) {
    this.config = config;
    this.entry = entry;
    this.local = local;
    this.server = server;
    this.place = place;
    this.directory = directory;
  }

  @Override
  public Path configFile() {
    return config.file();
  }

  @Override
  public String host() {
    return entry.name();
  }

  @Override
  public synchronized void close() {
    if (closed) {
      return;
    }
    closed = true;
    local.close();
    // Nobody can reach the server any more, so this need not wait for a link that is down.
    Threads.execute(server::close);
    try {
      Waits.despiteInterrupt(() -> config.remove(entry));
    } catch (ClusterException e) {
      LOG.warn("The entry of {} stays until the next ssh(): {}", host(), e.getMessage());
    }
  }

  /** Returns what the user needs in order to connect. */
  String instructions() {
    String folder = directory.matches("[\\w./@+-]+") ? directory : '"' + directory + '"';
    return """
        Put this line at the top of ~/.ssh/config, once:
          %s
        Then use "ssh %s", or open VS Code:
          code --remote ssh-remote+%2$s %3$s"""
        .formatted(
            ConfigText.include(configFile(), LocalMachine.home(), LocalMachine.WINDOWS),
            host(),
            folder);
  }

  @Override
  public String toString() {
    return "SSH host " + host() + " in " + place + (closed ? ", closed" : ". " + instructions());
  }
}
