package dev.berth.internal.files;

import dev.berth.NotFoundException;
import dev.berth.Project;
import dev.berth.internal.files.LocalFile.Kind;
import dev.berth.internal.transport.Host;
import dev.berth.internal.util.LocalPaths;
import dev.berth.spi.Reply;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.stream.Stream;

/**
 * A project's linked and kept folders. Each is a symbolic link among a snapshot's own files, so
 * that storage/free.sh neither follows it nor takes it for a job's output. Kept folders lie in
 * kept/, outside code/, where nothing is ever removed.
 */
final class ProjectFolders {
  private static final int NO_TARGET = 66;
  private static final String STRANDED = "berth-stranded ";
  private static final Set<String> PLACEHOLDERS = Set.of(".gitkeep", ".keep");
  private static final int DEEPEST_PLACEHOLDER = 3;
  private static final int MOST_SEARCHED = 2000;

  private final Path top;
  private final String kept;
  private final Map<String, String> targets = new TreeMap<>();
  private final List<String> arguments = new ArrayList<>();

  ProjectFolders(Project project, Path top, Host host) {
    this.top = top;
    this.kept = host.workDir() + "/kept/" + Sync.baseName(top);
    project.links().forEach((name, remote) -> add("link", name, host.expand(remote)));
    for (String name : project.kept()) {
      add("keep", name, kept + "/" + name);
      for (String inner : placeholderFolders(name)) {
        arguments.addAll(List.of("make", inner, kept + "/" + inner));
      }
    }
  }

  private void add(String kind, String name, String target) {
    targets.put(name, target);
    arguments.addAll(List.of(kind, name, target));
  }

  /** A file such as results/plots/.gitkeep says that the program counts on its folder. */
  private List<String> placeholderFolders(String name) {
    Path folder = top.resolve(LocalPaths.path(top.getFileSystem(), name));
    try (Stream<Path> paths = Files.walk(folder, DEEPEST_PLACEHOLDER)) {
      return paths
          .limit(MOST_SEARCHED)
          .filter(path -> PLACEHOLDERS.contains(path.getFileName().toString()))
          .map(path -> LocalPaths.text(top.relativize(path.getParent())))
          .toList();
    } catch (IOException | UncheckedIOException noSuchFolder) {
      return List.of();
    }
  }

  /** Returns the folder that holds the kept ones. */
  String kept() {
    return kept;
  }

  /** Returns the arguments of project.sh's {@code prepare_folders}. */
  List<String> arguments() {
    return arguments;
  }

  /** Tells whether a path from the project's top is, or lies in, one of these folders. */
  boolean covers(String path) {
    return targets.keySet().stream()
        .anyMatch(name -> path.startsWith(name) && (path + "/").charAt(name.length()) == '/');
  }

  /** Returns a scan with the links added, and the folders that they lie in. */
  List<LocalFile> addTo(List<LocalFile> scan) {
    List<LocalFile> all = new ArrayList<>(scan);
    targets.forEach(
        (name, target) -> {
          for (int end = name.indexOf('/'); end > 0; end = name.indexOf('/', end + 1)) {
            addParent(all, name.substring(0, end), name);
          }
          all.add(LocalFile.added(top, "/" + name, target));
        });
    return all;
  }

  private void addParent(List<LocalFile> all, String parent, String of) {
    String name = "/" + parent;
    Optional<LocalFile> there = all.stream().filter(file -> file.name().equals(name)).findAny();
    if (there.isEmpty()) {
      all.add(LocalFile.added(top, name, null));
    } else if (there.get().kind() != Kind.FOLDER) {
      throw new IllegalArgumentException(
          "\"%s\" cannot be linked or kept, since %s is a file or a link. Link or keep \"%s\" itself, or choose another name."
              .formatted(of, there.get().path(), parent));
    }
  }

  /** Throws or reports what project.sh found. */
  void check(Reply reply, Consumer<String> notices) {
    if (reply.exitCode() == NO_TARGET) {
      throw new NotFoundException(reply.stderr().strip());
    }
    for (String line : reply.stderr().lines().filter(it -> it.startsWith(STRANDED)).toList()) {
      notices.accept(
          "%s is not the kept folder: it was made before the keep, or a job replaced the link. Its files stay there. Move those that later jobs need into the folder of that name in %s."
              .formatted(line.substring(STRANDED.length()), kept));
    }
  }
}
