package dev.berth.internal.files;

import dev.berth.internal.files.LocalFile.Kind;
import dev.berth.internal.gitignore.Git;
import dev.berth.internal.gitignore.IgnoreRules;
import dev.berth.internal.util.LocalPaths;
import dev.berth.internal.util.Waits;
import java.io.IOException;
import java.nio.file.DirectoryIteratorException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.function.BiPredicate;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Lists a tree on this machine: each folder ahead of what it holds, in the order of names. Only a
 * link at the top is followed. Sockets, pipes and devices are left out.
 */
final class LocalTree {
  static final LocalTree EMPTY = new LocalTree((file, rules) -> false);

  private final List<LocalFile> files = new ArrayList<>();
  private final List<String> leftOut = new ArrayList<>();

  /** Refuses an entry that the rules of its folder do not ignore. */
  private final BiPredicate<LocalFile, IgnoreRules> refuses;

  private LocalTree(BiPredicate<LocalFile, IgnoreRules> refuses) {
    this.refuses = refuses;
  }

  static List<LocalFile> whole(Path top) throws IOException {
    LocalTree tree = new LocalTree((file, rules) -> false);
    tree.add(LocalFile.of(top.toRealPath(), ""), null);
    return tree.files;
  }

  static LocalTree withoutIgnored(Path top, Git git) throws IOException {
    return new LocalTree((file, rules) -> false).scan(top, git);
  }

  /**
   * Also leaves out Python's bytecode and environments.
   *
   * @param isReplaced tells the names that are linked or kept
   */
  static LocalTree ofProject(
      Path top, Git git, Predicate<String> isReplaced, Consumer<String> notices)
      throws IOException {
    return new LocalTree(
            (file, rules) ->
                isReplaced.test(file.name().substring(1))
                    || (file.kind() == Kind.FOLDER && isPythonsOwn(file, rules, notices)))
        .scan(top, git);
  }

  List<LocalFile> files() {
    return files;
  }

  /** Returns the paths that a rule left out, from the top. A folder's ends in a slash. */
  List<String> leftOut() {
    return List.copyOf(leftOut);
  }

  private static boolean isPythonsOwn(
      LocalFile folder, IgnoreRules rules, Consumer<String> notices) {
    // Python trusts bytecode by its source's size and second, which an edit may leave the same.
    if (folder.name().endsWith("/__pycache__")) {
      return true;
    }
    Path path = folder.path();
    boolean isEnvironment = PythonEnvironments.isOne(path) && !rules.tracks(lastName(folder));
    // Some tools write an ignore file into the environments that they make.
    if (isEnvironment && !Files.exists(path.resolve(".gitignore"))) {
      notices.accept(
          "%s is left out: it holds a Python environment, which cannot work on the cluster. Run the command in a Venv or a Conda, and add the folder to .gitignore to end this notice."
              .formatted(folder.name().substring(1)));
    }
    return isEnvironment;
  }

  private LocalTree scan(Path top, Git git) throws IOException {
    Path real = top.toRealPath();
    add(LocalFile.of(real, ""), IgnoreRules.of(real, git));
    return this;
  }

  private void add(LocalFile file, @Nullable IgnoreRules rules) throws IOException {
    files.add(file);
    if (file.kind() != Kind.FOLDER) {
      return;
    }
    if (Thread.interrupted()) {
      throw Waits.interrupted(new InterruptedException());
    }
    for (LocalFile child : children(file)) {
      boolean isFolder = child.kind() == Kind.FOLDER;
      if (child.kind() != Kind.OTHER && (rules == null || !isLeftOut(child, rules))) {
        add(child, rules != null && isFolder ? rules.inside(lastName(child), child.path()) : null);
      } else if (!child.name().endsWith("/.git")) {
        leftOut.add(child.name().substring(1) + (isFolder ? "/" : ""));
      }
    }
  }

  private boolean isLeftOut(LocalFile file, IgnoreRules rules) {
    boolean isFolder = file.kind() == Kind.FOLDER;
    return rules.ignores(lastName(file), isFolder)
        || refuses.test(file, rules)
        // Snapshots that lie inside the project would otherwise go into the next snapshot.
        || (isFolder && Files.isDirectory(file.path().resolve(Sync.RECORDS)));
  }

  private static String lastName(LocalFile file) {
    return file.name().substring(file.name().lastIndexOf('/') + 1);
  }

  private static List<LocalFile> children(LocalFile folder) throws IOException {
    List<LocalFile> children = new ArrayList<>();
    try (DirectoryStream<Path> paths = Files.newDirectoryStream(folder.path())) {
      for (Path path : paths) {
        try {
          children.add(
              LocalFile.of(path, folder.name() + "/" + LocalPaths.text(path.getFileName())));
        } catch (NoSuchFileException expected) {
          // An editor's temporary file has gone since the listing.
        }
      }
    } catch (DirectoryIteratorException e) {
      throw e.getCause();
    }
    children.sort(Comparator.comparing(LocalFile::name));
    return children;
  }
}
