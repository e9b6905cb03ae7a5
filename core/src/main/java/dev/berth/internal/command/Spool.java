package dev.berth.internal.command;

import dev.berth.ClusterException;
import dev.berth.internal.transport.Link;
import dev.berth.internal.util.Scripts;
import dev.berth.spi.Reply;
import dev.berth.spi.Script;
import dev.berth.spi.Sh;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;
import java.util.regex.Pattern;

/**
 * A machine's folder for the state and output of commands, as {@code request.sh} serves it.
 *
 * @param inAllocation whether an allocation's holder starts the commands
 * @param whyGone returns the error for a folder or a command that is no longer there
 * @param whileWaiting runs about once a minute, or more often, while somebody waits for a command
 */
public record Spool(
    Link link,
    String folder,
    boolean inAllocation,
    Supplier<ClusterException> whyGone,
    Runnable whileWaiting) {
  private static final int FOLDER_GONE = 66;
  private static final Pattern FULL = Pattern.compile("No space left|[Qq]uota exceeded");
  private static final Script REQUEST = Scripts.load("rundir/range.sh", "command/request.sh");
  // Bash copies a script's functions for each request, so only this one has the supervisor's.
  private static final Script START_ON_LOGIN =
      Scripts.load("rundir/range.sh", "command/supervise.sh", "command/request.sh");

  Script request(String action, String key, List<String> more) {
    List<String> arguments = new ArrayList<>(List.of(action, folder, key));
    arguments.addAll(more);
    return (action.equals("start") && !inAllocation ? START_ON_LOGIN : REQUEST).with(arguments);
  }

  /** Sends a request that is not about one command. */
  Reply call(String action, String... arguments) {
    return call(request(action, "-", List.of(arguments)));
  }

  Reply call(Script request) {
    return checked(link.run(request));
  }

  Reply checked(Reply reply) {
    if (reply.exitCode() == FOLDER_GONE) {
      throw whyGone.get();
    }
    return reply.orThrow(
        FULL.matcher(reply.stderr()).find()
            ? "Berth keeps the output of commands in %s, and cannot use it. Free some space there"
                .formatted(folder)
            : "A request about the commands in " + folder + " failed");
  }

  /** On a login node the first start makes the folder, and a kill may arrive before that start. */
  void ensureFolder() {
    if (!inAllocation) {
      link.run(Script.line(Sh.join("mkdir", "-m", "700", folder)));
    }
  }
}
