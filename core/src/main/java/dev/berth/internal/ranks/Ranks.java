package dev.berth.internal.ranks;

import dev.berth.Command;
import dev.berth.internal.util.Scripts;
import dev.berth.spi.Sh;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Writes the bash that runs a command on each node or GPU, by way of {@code ranks/leader.sh}. */
public final class Ranks {
  /** Defines the variable that {@link #leader} uses: the script that goes on to every node. */
  public static final String DEFINITION =
      "berth_ranks=" + Sh.quote(Scripts.code("ranks/leader.sh")) + "\n";

  private static final Pattern PROCESSES =
      Pattern.compile("--(?:nproc[-_]per[-_]node|nproc|num[-_]processes)[= ]+[\"']?(\\d{1,4}\\b)?");
  private static final Pattern OWN_LAUNCHER = Pattern.compile("\\b(srun|mpirun|mpiexec)\\b");

  private Ranks() {}

  public static boolean areWanted(Command command) {
    return command.isOnEachNode() || command.isOnEachGpu();
  }

  /**
   * Returns a line that sets the count of nodes, which the job script of an earlier release does
   * not. With it, a command with ranks fails there rather than silently use one node of several.
   */
  public static String expectNodes(int nodes, Command command) {
    return areWanted(command) ? "export BERTH_NODES=${BERTH_NODES:-" + nodes + "}\n" : "";
  }

  /** Returns a notice if a command shows no sign of using more than the first of its nodes. */
  public static Optional<String> idleNodes(int nodes, Command command) {
    return nodes == 1 || areWanted(command) || OWN_LAUNCHER.matcher(text(command)).find()
        ? Optional.empty()
        : Optional.of(
            "the command runs on the first of %d nodes alone. To use them all, add onEachNode() or onEachGpu() to it."
                .formatted(nodes));
  }

  /**
   * Returns how many processes the command tells torchrun or accelerate to start: 1 if it does not,
   * and 0 if the count is no plain number.
   */
  public static int processes(Command command) {
    Matcher option = PROCESSES.matcher(text(command));
    if (!option.find()) {
      return 1;
    }
    return option.group(1) == null ? 0 : Integer.parseInt(option.group(1));
  }

  /** Returns the words to put before the program. The command itself sets {@code variables}. */
  public static String leader(Command command, Set<String> variables) {
    return "\"$BASH\" -c \"$berth_ranks\" berth-supervisor leader "
        + Sh.join(
            command.isOnEachGpu() ? "gpu" : "node",
            Integer.toString(processes(command)),
            String.join(" ", variables),
            command.stdin().isPresent() ? "input" : "none")
        + " \"$PWD\"";
  }

  private static String text(Command command) {
    return String.join(" ", command.argv());
  }
}
