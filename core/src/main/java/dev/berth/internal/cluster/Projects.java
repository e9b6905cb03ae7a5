package dev.berth.internal.cluster;

import dev.berth.Command;
import dev.berth.Project;
import dev.berth.internal.rundir.Snapshot;
import dev.berth.internal.rundir.SyncedCode;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Function;

/**
 * Syncs the local folders that commands need, each of them once. One call of the user's has one of
 * these, so that all points of a sweep run the same code.
 */
public final class Projects {
  private final Function<Project, Snapshot> sync;
  private final Map<Project, Snapshot> synced = new HashMap<>();

  public Projects(Function<Project, Snapshot> sync) {
    this.sync = sync;
  }

  /** Takes an earlier snapshot for a project, which is then not synced. */
  public Projects reusing(Project project, Snapshot snapshot) {
    synced.put(project, snapshot);
    return this;
  }

  public SyncedCode sync(Command command) {
    return new SyncedCode(
        command.project().map(project -> synced.computeIfAbsent(project, sync)), Map.of());
  }

  /** Returns the command as it runs on the cluster. */
  public Command place(Command command) {
    return sync(command).applyTo(command);
  }
}
