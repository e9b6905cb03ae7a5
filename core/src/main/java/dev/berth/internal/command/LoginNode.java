package dev.berth.internal.command;

import dev.berth.Allocation;
import dev.berth.ClusterException;
import dev.berth.Command;
import dev.berth.Execution;
import dev.berth.Resources;
import dev.berth.Result;
import dev.berth.Runner;
import dev.berth.internal.cluster.ClusterContext;
import dev.berth.internal.rundir.RunIds;
import dev.berth.internal.transport.Host;
import dev.berth.internal.transport.Link;
import dev.berth.spi.Script;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;

/** Runs commands on a login node. Those that still run are killed when it is closed. */
public final class LoginNode implements Runner {
  private final ClusterContext context;
  private final Runnable onFirstUse;
  private final Function<Resources, Allocation> allocate;
  private final Map<Link, Commands> byLink = new LinkedHashMap<>();
  private boolean closed;

  public LoginNode(
      ClusterContext context, Runnable onFirstUse, Function<Resources, Allocation> allocate) {
    this.context = context;
    this.onFirstUse = onFirstUse;
    this.allocate = allocate;
  }

  @Override
  public Result run(Command command) {
    return commands(context.hosts().any()).run(command);
  }

  @Override
  public Execution start(Command command) {
    return commands(context.hosts().any()).start(command);
  }

  private Command stage(Command command) {
    Command placed = context.projects().place(command);
    context.environments().stageForLogin(placed, allocate);
    return placed;
  }

  private synchronized Commands commands(Host host) {
    if (closed) {
      throw Commands.clusterClosed();
    }
    return byLink.computeIfAbsent(host.link(), link -> open(host));
  }

  private Commands open(Host host) {
    onFirstUse.run();
    String folder = host.temporary() + "/berth-login." + RunIds.random(12);
    Spool spool =
        new Spool(
            host.link(),
            folder,
            false,
            () ->
                new ClusterException(
                    "It is not known how the command ended, and it may still run. The link to %s came back on another login node, or %s was removed. To stay on one login node, name it in the profile's hosts."
                        .formatted(host.name(), folder)),
            () -> {});
    return new Commands(context, spool, host.machine(), 1, this::stage);
  }

  /** Cleans up only where the link is up, since it is not worth a wait or a 2FA push. */
  public void close() {
    List<Spool> used;
    synchronized (this) {
      closed = true;
      byLink.values().forEach(Commands::close);
      used = byLink.values().stream().map(Commands::spool).toList();
      byLink.clear();
    }
    used.stream().filter(spool -> spool.link().isUp()).forEach(LoginNode::clear);
  }

  private static void clear(Spool spool) {
    Script clear = spool.request("clear", "-", List.of());
    // A request that is still under way, as for a future, can add a file while the folder goes.
    if (!spool.link().run(clear).ok()) {
      spool.call(clear);
    }
  }

  @Override
  public String toString() {
    return "Login node " + context.hosts().primary().machine();
  }
}
