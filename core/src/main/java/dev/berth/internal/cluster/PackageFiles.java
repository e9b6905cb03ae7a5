package dev.berth.internal.cluster;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.berth.ClusterException;
import dev.berth.internal.environment.LocalFolders;
import dev.berth.internal.files.PythonEnvironments;
import dev.berth.internal.gitignore.Git;
import dev.berth.internal.gitignore.IgnoreRules;
import dev.berth.internal.util.LocalPaths;
import dev.berth.internal.util.Waits;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Tells where a local package lies in a project, and which of its files a build may read. */
final class PackageFiles {
  private static final List<String> METADATA = List.of("pyproject.toml", "setup.py", "setup.cfg");
  private static final Pattern CODE =
      Pattern.compile(
          LocalFolders.SOURCES
              + "|.+\\.(pyi?|toml|cfg)|py\\.typed|(readme|licen[cs]e|copying|notice|version).*");
  private static final int SMALL = 1 << 20;

  // The sync of the same folder gives git's notices.
  private static final Git GIT = new Git(System.getenv(), notice -> {});

  private final Path top;
  private final Set<Path> found = new HashSet<>();
  private final Set<Path> entered = new HashSet<>();

  private PackageFiles(Path top) {
    this.top = top;
  }

  /**
   * Returns a folder's path in a project's snapshots, with a slash before each name. It has none if
   * it lies outside, or if git ignores it.
   */
  static Optional<String> pathIn(Path project, Path folder) {
    try {
      // A retry from another machine has the project's snapshot, and not its folder.
      boolean here = Files.isDirectory(project) && Files.isDirectory(folder);
      Path at = here ? project.toRealPath() : project;
      Path inner = here ? folder.toRealPath() : folder;
      if (!inner.startsWith(at) || inner.equals(at)) {
        return inner.equals(at) ? Optional.of("") : Optional.empty();
      }
      StringBuilder path = new StringBuilder();
      IgnoreRules rules = here ? IgnoreRules.of(at, GIT) : null;
      for (Path step : at.relativize(inner)) {
        String name = LocalPaths.text(step);
        at = at.resolve(step);
        if (rules != null && rules.ignores(name, true)) {
          return Optional.empty();
        }
        rules = rules == null ? null : rules.inside(name, at);
        path.append('/').append(name);
      }
      return Optional.of(path.toString());
    } catch (IOException e) {
      throw new ClusterException("Cannot read " + project + ": " + e, e);
    }
  }

  /**
   * Returns the source code below a folder, all that is in its Python packages, since an install
   * may copy that, the small files beside a project's metadata or named in it, and the folders that
   * hold them. What git ignores is left out.
   */
  static Set<Path> forBuild(Path top) {
    PackageFiles files = new PackageFiles(top);
    try {
      files.add(top, IgnoreRules.of(top.toRealPath(), GIT), "", false);
    } catch (IOException e) {
      throw new ClusterException("Cannot read " + top + ": " + e, e);
    }
    return files.found;
  }

  private void add(Path folder, IgnoreRules rules, String outerMetadata, boolean inPackage)
      throws IOException {
    if (Thread.interrupted()) {
      throw Waits.interrupted(new InterruptedException());
    }
    Path real = folder.toRealPath();
    if (!real.startsWith(top.toRealPath())
        || PythonEnvironments.isOne(folder)
        || !entered.add(real)) {
      return;
    }
    String own = metadata(folder);
    String metadata = outerMetadata + own;
    List<Path> entries;
    try (Stream<Path> listed = Files.list(folder)) {
      entries = listed.toList();
    }
    for (Path entry : entries) {
      String name = LocalPaths.text(entry.getFileName());
      if (Files.isDirectory(entry)) {
        if (!rules.ignores(name, true)) {
          add(
              entry,
              rules.inside(name, entry),
              metadata,
              inPackage || Files.exists(entry.resolve("__init__.py")));
        }
      } else if ((inPackage || isWanted(entry, name, !own.isEmpty(), metadata))
          && !rules.ignores(name, false)) {
        for (Path path = entry; path != null && found.add(path); ) {
          path = path.getParent();
        }
      }
    }
    entered.remove(real);
  }

  private boolean isWanted(Path file, String name, boolean besideMetadata, String metadata) {
    boolean mayBeRead =
        besideMetadata
            || metadata.contains(name)
            || top.relativize(file).toString().contains("requirements");
    return CODE.matcher(name).matches() || (mayBeRead && file.toFile().length() <= SMALL);
  }

  private static String metadata(Path folder) throws IOException {
    StringBuilder text = new StringBuilder();
    for (String name : METADATA) {
      if (Files.isRegularFile(folder.resolve(name))) {
        text.append(new String(Files.readAllBytes(folder.resolve(name)), UTF_8)).append('\n');
      }
    }
    return text.toString();
  }
}
