package dev.berth.internal.direct;

import dev.berth.internal.util.Scripts;
import dev.berth.spi.Script;
import dev.berth.spi.Shell;
import dev.berth.spi.Site;
import java.util.ArrayList;
import java.util.List;

/** The bash that keeps a machine's queue. Each submission has a copy, which runs with no client. */
public final class QueueScript {
  static final Script SCRIPT =
      Scripts.load(
          "direct/processes.sh", "direct/machine.sh", "direct/queue.sh", "direct/actions.sh");

  private QueueScript() {}

  /** Machines that share a home folder each have their own queue. */
  static String stateFolder(Site site) {
    return site.workDir() + "/direct/" + site.machine();
  }

  /**
   * Returns the name by which the work directory knows the machine, which finds its queue after its
   * host name has changed, as a laptop's does with the network.
   */
  public static String queueName(Shell shell) {
    return run(shell, "name", List.of()).get(0);
  }

  /** Runs an action of actions.sh and returns the lines that it prints. */
  static List<String> run(Shell shell, String action, List<String> arguments) {
    List<String> words = new ArrayList<>(List.of(stateFolder(shell), action));
    words.addAll(arguments);
    String failure = "The queue on " + shell.machine() + " failed at \"" + action + "\"";
    return shell.run(SCRIPT.with(words)).orThrow(failure).stdout().lines().toList();
  }
}
