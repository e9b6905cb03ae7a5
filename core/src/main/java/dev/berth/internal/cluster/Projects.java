package dev.berth.internal.cluster;

import dev.berth.Command;
import dev.berth.Environment;
import dev.berth.Project;
import dev.berth.RemoteFiles;
import dev.berth.internal.environment.LocalFolders;
import dev.berth.internal.json.CommandFormat;
import dev.berth.internal.rundir.Snapshot;
import dev.berth.internal.rundir.SyncedCode;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;

/**
 * Syncs the local folders that commands need, each of them once. One call of the user's has one of
 * these, so that all points of a sweep run the same code.
 */
public final class Projects {
  private final Function<Project, Snapshot> sync;
  private final Map<Project, Snapshot> synced = new HashMap<>();
  private final Map<Needs, SyncedCode> placed = new HashMap<>();

  private record Needs(Optional<Project> project, List<Path> folders) {}

  public Projects(Function<Project, Snapshot> sync) {
    this.sync = sync;
  }

  /**
   * Returns a command in an environment, for a build alone. No project says which of its folders
   * hold data, so only what a build may read is sent.
   */
  public static Command forBuild(Environment environment, RemoteFiles files) {
    Function<Project, Snapshot> store =
        project -> {
          Path top = project.folder();
          String copy = files.store(List.of(top), PackageFiles.forBuild(top)::contains).get(0);
          return new Snapshot(copy, Optional.empty(), false);
        };
    return new Projects(store).place(Command.of("true").in(environment));
  }

  /** Takes an earlier snapshot for a project, which is then not synced. */
  public Projects reusing(Project project, Snapshot snapshot) {
    synced.put(project, snapshot);
    return this;
  }

  /** Syncs the command's project, and those folders of its environment that lie outside it. */
  public SyncedCode sync(Command command) {
    CommandFormat.requireSecrets(command);
    List<Path> folders = command.environment().map(LocalFolders::of).orElse(List.of());
    return placed.computeIfAbsent(
        new Needs(command.project(), folders),
        needs -> new SyncedCode(needs.project().map(this::snapshot), variables(needs)));
  }

  /** Returns the command as it runs on the cluster. One that is placed already keeps its code. */
  public Command place(Command command) {
    boolean needsProject = command.project().isPresent() && SyncedCode.startsInSnapshot(command);
    boolean needsFolders =
        !command.environment().map(LocalFolders::of).orElse(List.of()).isEmpty()
            && !command.env().containsKey(LocalFolders.variable(0));
    CommandFormat.requireSecrets(command);
    return needsProject || needsFolders ? sync(command).applyTo(command) : command;
  }

  private Snapshot snapshot(Project project) {
    return synced.computeIfAbsent(project, sync);
  }

  private Map<String, String> variables(Needs needs) {
    List<Project> projects = new ArrayList<>(needs.project().stream().toList());
    Map<Path, String> places = new HashMap<>();
    // Outer folders come first, so that their snapshots serve the folders inside them.
    for (Path folder :
        needs.folders().stream().sorted(Comparator.comparing(Path::getNameCount)).toList()) {
      places.put(folder, find(folder, projects));
    }
    Map<String, String> variables = new LinkedHashMap<>();
    for (Path folder : needs.folders()) {
      variables.put(LocalFolders.variable(variables.size()), places.get(folder));
    }
    return Collections.unmodifiableMap(variables);
  }

  /** Returns a folder's place in the first project that holds it, or adds it as a project. */
  private String find(Path folder, List<Project> projects) {
    for (Project project : projects) {
      Optional<String> inside = PackageFiles.pathIn(project.folder(), folder);
      if (inside.isPresent()) {
        return snapshot(project).remotePath() + (inside.get().isEmpty() ? "" : "/." + inside.get());
      }
    }
    Project own = Project.at(folder);
    projects.add(own);
    return snapshot(own).remotePath();
  }
}
