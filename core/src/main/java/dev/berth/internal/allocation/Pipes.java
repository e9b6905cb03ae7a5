package dev.berth.internal.allocation;

import dev.berth.Command;
import dev.berth.Pipe;
import dev.berth.internal.cluster.ClusterContext;
import dev.berth.internal.environment.CommandScript;
import dev.berth.internal.ranks.Ranks;
import dev.berth.internal.rundir.RunFiles;
import dev.berth.internal.transport.Channel;
import dev.berth.internal.transport.Link;
import dev.berth.spi.Script;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/** Opens an allocation's pipes, and closes them when it is over. */
public final class Pipes {
  private final NodeSession session;
  private final Set<Pipe> open = ConcurrentHashMap.newKeySet();
  private volatile boolean over;

  Pipes(NodeSession session) {
    this.session = session;
  }

  public Pipe open(Command command) {
    check(command);
    Link link = session.link();
    Command placed = session.stage(command);
    ClusterContext cluster = session.cluster();
    String script =
        RunFiles.secrets(command)
            + cluster.writes().lines()
            + CommandScript.render(cluster.hosts().primary(), placed);
    // A scheduler can take many seconds to let Berth in, and the holder must not count them idle.
    Channel channel = session.activity().during(() -> link.openStream(Script.line(script)));
    Pipe pipe = new ChannelPipe(channel, command + " in allocation " + session.id(), open::remove);
    open.add(pipe);
    if (over) {
      pipe.close();
    }
    return pipe;
  }

  void closeAll() {
    over = true;
    List.copyOf(open).forEach(Pipe::close);
  }

  private static void check(Command command) {
    if (command.stdin().isPresent()) {
      throw new IllegalArgumentException(
          "A piped command cannot have stdin(...). Write its input to the pipe's stdin().");
    }
    if (command.timeout().isPresent()) {
      throw new IllegalArgumentException(
          "A piped command cannot have a timeout(...). Close the pipe to end it.");
    }
    if (Ranks.areWanted(command)) {
      throw new IllegalArgumentException(
          "A piped command is one process, so it cannot run onEachNode() or onEachGpu(). Use start(...).");
    }
  }
}
