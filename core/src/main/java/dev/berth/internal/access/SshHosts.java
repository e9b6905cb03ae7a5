package dev.berth.internal.access;

import dev.berth.ClusterException;
import dev.berth.Environment;
import dev.berth.SshAccess;
import dev.berth.internal.access.ConfigFolder.Credentials;
import dev.berth.internal.access.ConfigFolder.Entry;
import dev.berth.internal.access.EditorServer.Started;
import dev.berth.internal.access.HostNames.Target;
import dev.berth.internal.allocation.NodeSession;
import dev.berth.internal.transport.Channel;
import dev.berth.internal.tunnel.NodeStreams;
import dev.berth.internal.tunnel.PortListener;
import dev.berth.internal.tunnel.PortListener.Destination;
import dev.berth.internal.util.Reporter;
import dev.berth.internal.util.Threads;
import dev.berth.internal.util.Waits;
import java.io.IOException;
import java.util.Optional;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Opens SSH hosts into one allocation. A connection goes from a local port through {@link
 * NodeStreams} to {@code connect.sh}, and from there through two FIFOs to an sshd inside the job.
 */
public final class SshHosts {
  private final NodeSession node;
  private final Predicate<String> isHeld;
  private @Nullable NodeStreams streams;

  /**
   * Does no I/O.
   *
   * @param isHeld asks the cluster whether the allocation with an id goes on
   */
  public SshHosts(NodeSession node, Predicate<String> isHeld) {
    this.node = node;
    this.isHeld = isHeld;
  }

  public SshAccess open(Optional<Environment> environment) {
    ConfigFolder config = ConfigFolder.users();
    // This waits for the node, and throws where the site lets nobody into a job.
    EditorServer server = new EditorServer(node);
    Reporter reporter = node.cluster().reporter();
    String subject = "SSH to " + node.host();
    PortListener local = PortListener.bind(0);
    OpenAccess access = null;
    try {
      reporter.status(subject, "starting");
      access = node.activity().during(() -> start(environment, config, server, local, subject));
    } finally {
      reporter.done(subject, access == null ? "not started" : "ready");
      if (access == null) {
        local.close();
        Threads.execute(server::abandon);
      }
    }
    node.whenOver(access::close);
    reporter.notice(subject, access.instructions());
    return access;
  }

  private OpenAccess start(
      Optional<Environment> environment,
      ConfigFolder config,
      EditorServer server,
      PortListener local,
      String subject) {
    Reporter reporter = node.cluster().reporter();
    ClientKey key = new ClientKey();
    Started started = server.start(environment, key, line -> reporter.status(subject, line));
    // A read from a stream cannot be interrupted, and this wait can.
    Waits.get(Threads.run(() -> check(server)));
    Entry entry =
        config.add(
            node.cluster().profile().name(),
            new Target(node.id(), started.environment()),
            new Credentials(local.number(), started.user(), key, started.hostKey()),
            isHeld);
    local.serve(
        new Destination(
            () -> connect(server, subject), TrafficMeter.rule(), node.activity()::note));
    String place = "allocation " + node.id() + " on " + node.host();
    return new OpenAccess(config, entry, local, server, place, node.login().expand("~"));
  }

  /** Also takes the scheduler's step now, so that the first connection is as fast as the rest. */
  private void check(EditorServer server) {
    try (Channel channel =
        streams().open(server.connectScript()).orElseThrow(() -> new IOException("no answer"))) {
      if (channel.input().read() < 0) {
        throw new IOException("it exited at once");
      }
    } catch (IOException e) {
      throw new ClusterException(
          "The sshd on %s takes no connection: %s. Try again, or use shellCommand() or jupyter()."
              .formatted(node.host(), e.getMessage()),
          e);
    }
  }

  private Optional<Channel> connect(EditorServer server, String subject) throws IOException {
    Optional<Channel> channel = streams().open(server.connectScript());
    if (channel.isEmpty()) {
      node.cluster()
          .reporter()
          .notice(subject, "The server does not answer. If that lasts, call ssh() again.");
    }
    return channel;
  }

  private synchronized NodeStreams streams() {
    if (streams == null) {
      streams = new NodeStreams(node.link(), node.folder());
      node.whenOver(streams::close);
    }
    return streams;
  }
}
