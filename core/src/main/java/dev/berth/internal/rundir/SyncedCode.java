package dev.berth.internal.rundir;

import dev.berth.Command;
import dev.berth.internal.transport.PathTemplate;
import java.util.Map;
import java.util.Optional;

/**
 * Where on the cluster the local folders of a command are.
 *
 * @param project the snapshot of the command's project
 * @param variables what tells the command's environment where its local packages are
 */
public record SyncedCode(Optional<Snapshot> project, Map<String, String> variables) {
  /** Tells whether the command has no directory, or a relative one. */
  public static boolean startsInSnapshot(Command command) {
    return command.directory().map(PathTemplate::isRelative).orElse(true);
  }

  /** Returns the command as it runs there. A relative directory starts in the snapshot. */
  public Command applyTo(Command command) {
    Command placed = command;
    Optional<String> directory = command.directory();
    if (project.isPresent() && startsInSnapshot(command)) {
      placed = placed.directory(project.get().remotePath() + directory.map("/"::concat).orElse(""));
    }
    for (Map.Entry<String, String> variable : variables.entrySet()) {
      placed = placed.env(variable.getKey(), variable.getValue());
    }
    return placed;
  }
}
