package dev.berth.internal.files;

import dev.berth.internal.files.LocalFile.Kind;
import dev.berth.internal.util.LocalPaths;
import dev.berth.internal.util.Waits;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.Deque;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.Stream;

/**
 * Lists a tree in the order of {@link LocalTree}, with each link replaced by what it leads to. An
 * entry has the link's name and the target's path.
 */
final class FollowedTree {
  private final Predicate<Path> include;
  private final List<LocalFile> found = new ArrayList<>();
  private final Deque<Path> entered = new ArrayDeque<>();

  private FollowedTree(Predicate<Path> include) {
    this.include = include;
  }

  static List<LocalFile> list(Path top, Predicate<Path> include) throws IOException {
    FollowedTree tree = new FollowedTree(include);
    tree.addFolder(LocalFile.of(top.toRealPath(), ""), top);
    return tree.found;
  }

  private void addFolder(LocalFile folder, Path asSpelt) throws IOException {
    if (Thread.interrupted()) {
      throw Waits.interrupted(new InterruptedException());
    }
    found.add(folder);
    entered.push(folder.path());
    for (Path name : names(folder.path())) {
      Path path = asSpelt.resolve(name);
      Optional<LocalFile> child = include.test(path) ? follow(folder, name) : Optional.empty();
      if (child.isPresent() && child.get().kind() == Kind.FILE) {
        found.add(child.get());
      } else if (child.isPresent() && mayEnter(child.get())) {
        addFolder(child.get(), path);
      }
    }
    entered.pop();
  }

  private static List<Path> names(Path folder) throws IOException {
    try (Stream<Path> paths = Files.list(folder)) {
      return paths.map(Path::getFileName).sorted(Comparator.comparing(Path::toString)).toList();
    }
  }

  private static Optional<LocalFile> follow(LocalFile folder, Path name) throws IOException {
    Path path = folder.path().resolve(name);
    try {
      LocalFile file = LocalFile.of(path, folder.name() + "/" + LocalPaths.text(name));
      if (file.kind() != Kind.LINK) {
        return Optional.of(file);
      }
      return Files.exists(path)
          ? Optional.of(LocalFile.of(path.toRealPath(), file.name()))
          : Optional.empty();
    } catch (NoSuchFileException goneSinceTheListing) {
      return Optional.empty();
    }
  }

  /** A folder that holds one of those above is a loop, and snapshots must not go into the next. */
  private boolean mayEnter(LocalFile file) {
    return file.kind() == Kind.FOLDER
        && entered.stream().noneMatch(above -> above.startsWith(file.path()))
        && !Files.isDirectory(file.path().resolve(Sync.RECORDS));
  }
}
