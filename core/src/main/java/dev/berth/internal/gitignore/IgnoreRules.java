package dev.berth.internal.gitignore;

import static dev.berth.internal.gitignore.IgnoreFile.bytes;

import dev.berth.internal.util.LocalPaths;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** What git ignores in one folder, by the rules of that folder and those above it. Immutable. */
public final class IgnoreRules {
  /** An ignore file. The first {@code depth} bytes of a path name its folder. */
  private record Level(IgnoreFile file, int depth) {}

  /** What git tracks below the folder that the first {@code depth} bytes of a path name. */
  private record Tracked(Set<String> paths, int depth) {
    static final Tracked NONE = new Tracked(Set.of(), 0);
  }

  private final Git git;
  private final String path;
  private final List<Level> levels;
  private final Tracked tracked;

  /** Whether a rule ignores this folder, so that only its tracked files count. */
  private final boolean isIgnored;

  private IgnoreRules(
      Git git, String path, List<Level> levels, Tracked tracked, boolean isIgnored) {
    this.git = git;
    this.path = path;
    this.levels = levels;
    this.tracked = tracked;
    this.isIgnored = isIgnored;
  }

  /** Returns the rules in a project's top folder, which may lie deep inside a repository. */
  public static IgnoreRules of(Path project, Git git) throws IOException {
    Path top = repositoryOf(project);
    if (top == null) {
      return none(git).withOwnFile(project);
    }
    IgnoreRules rules = ofRepository(top, git);
    for (int depth = top.getNameCount(); depth < project.getNameCount(); depth++) {
      Path step = project.getName(depth);
      String name = LocalPaths.text(step);
      // The user asked for this folder, so skip the rules of a repository that ignores all of it.
      if (rules.ignores(name, true)) {
        return none(git).with(git.usersIgnoreFile(top)).withOwnFile(project).withTracked(project);
      }
      top = top.resolve(step);
      rules = rules.inside(name, top);
    }
    return rules.withTracked(project);
  }

  /** Returns the rules in a folder that lies in this one. */
  public IgnoreRules inside(String name, Path folder) throws IOException {
    // A submodule or a nested clone follows only its own rules.
    if (isRepository(folder)) {
      return ofRepository(folder, git).withTracked(folder);
    }
    String inner = path + bytes(name);
    return new IgnoreRules(git, inner + "/", levels, tracked, ruleIgnores(inner, true))
        .withOwnFile(folder);
  }

  /** Tells whether an entry of this folder is left out. */
  public boolean ignores(String name, boolean isFolder) {
    return name.equals(".git") || (!tracks(name) && ruleIgnores(path + bytes(name), isFolder));
  }

  /** Tells whether git tracks an entry of this folder, or anything in that entry. */
  public boolean tracks(String name) {
    return !tracked.paths.isEmpty()
        && tracked.paths.contains((path + bytes(name)).substring(tracked.depth));
  }

  private boolean ruleIgnores(String whole, boolean isFolder) {
    for (int i = levels.size() - 1; i >= 0 && !isIgnored; i--) {
      Level level = levels.get(i);
      Optional<Boolean> isIgnoredHere = level.file.ignores(whole.substring(level.depth), isFolder);
      if (isIgnoredHere.isPresent()) {
        return isIgnoredHere.get();
      }
    }
    return isIgnored;
  }

  static @Nullable Path repositoryOf(Path folder) {
    Path top = folder;
    while (top != null && !isRepository(top)) {
      top = top.getParent();
    }
    return top;
  }

  private static boolean isRepository(Path folder) {
    return Files.exists(folder.resolve(".git"));
  }

  private static IgnoreRules none(Git git) {
    return new IgnoreRules(git, "", List.of(), Tracked.NONE, false);
  }

  private static IgnoreRules ofRepository(Path top, Git git) throws IOException {
    IgnoreRules rules = none(git);
    for (Path file : git.excludeFiles(top)) {
      rules = rules.with(file);
    }
    return rules.withOwnFile(top);
  }

  private IgnoreRules withTracked(Path folder) {
    Tracked below = new Tracked(git.tracked(folder), path.length());
    return new IgnoreRules(git, path, levels, below, isIgnored);
  }

  private IgnoreRules withOwnFile(Path folder) throws IOException {
    Path own = folder.resolve(".gitignore");
    return Files.isSymbolicLink(own) ? this : with(own);
  }

  private IgnoreRules with(Path file) throws IOException {
    if (!Files.isRegularFile(file)) {
      return this;
    }
    List<Level> all = new ArrayList<>(levels);
    all.add(new Level(new IgnoreFile(file), path.length()));
    return new IgnoreRules(git, path, all, tracked, isIgnored);
  }
}
