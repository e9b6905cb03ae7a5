package dev.berth.internal.notebook;

import dev.berth.ClusterException;
import dev.berth.JupyterSpec;
import dev.berth.Notebook;
import dev.berth.Tunnel;
import dev.berth.internal.allocation.NodeSession;
import dev.berth.internal.rundir.RunIds;
import dev.berth.internal.transport.Host;
import dev.berth.internal.transport.LocalTransport;
import dev.berth.internal.tunnel.BridgedPorts;
import dev.berth.internal.tunnel.LocalPorts;
import dev.berth.internal.tunnel.NodePorts;
import dev.berth.internal.tunnel.PortListener;
import dev.berth.internal.tunnel.Tunnels;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** The notebooks and other servers on one allocation's node, as one client reaches them. */
public final class NodeServers {
  private static final String JUPYTER = "jupyter-";

  private final NodeSession node;
  private final Map<String, JupyterServer> known = new ConcurrentHashMap<>();
  private final Set<String> starting = ConcurrentHashMap.newKeySet();
  private final Object attaching = new Object();
  private @Nullable Tunnels tunnels;

  public NodeServers(NodeSession node) {
    this.node = node;
  }

  /** Opens a tunnel, from any free port if none is named. */
  public Tunnel forward(int remotePort, OptionalInt localPort) {
    checkPort(remotePort);
    localPort.ifPresent(NodeServers::checkPort);
    return tunnels().open(remotePort, localPort.orElse(0));
  }

  private static void checkPort(int port) {
    if (port < 1 || port > 65_535) {
      throw new IllegalArgumentException("A port must be from 1 to 65535, not " + port + ".");
    }
  }

  public Notebook jupyter(JupyterSpec spec) {
    // With the time in it, names sort from oldest to newest.
    String name = JUPYTER + System.currentTimeMillis() + "-" + RunIds.random(6);
    starting.add(name);
    try {
      Tunnels open = tunnels();
      JupyterServer server =
          node.activity().during(() -> new JupyterLaunch(node, name).run(spec, open));
      known.put(name, server);
      return server;
    } finally {
      starting.remove(name);
    }
  }

  public List<Notebook> notebooks() {
    List<Notebook> running = new ArrayList<>();
    for (String name : node.commands().services().stream().sorted().toList()) {
      if (name.startsWith(JUPYTER) && !starting.contains(name)) {
        find(name).ifPresent(running::add);
      }
    }
    return List.copyOf(running);
  }

  private Optional<JupyterServer> find(String name) {
    synchronized (attaching) {
      // A server that was closed while the link was down still runs, and needs a new handle.
      known.values().removeIf(JupyterServer::isClosed);
      if (!known.containsKey(name)) {
        NotebookAddress.load(node, name)
            .ifPresent(address -> known.put(name, attach(name, address)));
      }
      return Optional.ofNullable(known.get(name));
    }
  }

  private JupyterServer attach(String name, NotebookAddress address) {
    Tunnels open = tunnels();
    PortListener local;
    try {
      // Prefer the port that it had before, since a browser tab or an editor may still use it.
      local = PortListener.bind(address.localPort());
    } catch (ClusterException taken) {
      local = PortListener.bind(0);
    }
    return new JupyterServer(node, node.commands().service(name), address, open, local);
  }

  private Tunnels tunnels() {
    // This waits for the node, and throws once the allocation is over.
    String folder = node.folder();
    synchronized (this) {
      if (tunnels == null) {
        Host login = node.login();
        String host = node.host();
        boolean isHere =
            login.transport() instanceof LocalTransport && host.equals(login.machine());
        NodePorts ports =
            isHere ? new LocalPorts(host) : new BridgedPorts(node.link(), folder, host);
        tunnels = new Tunnels(host, ports, node.activity()::note, node.cluster().reporter());
        node.whenOver(tunnels::close);
      }
      return tunnels;
    }
  }
}
