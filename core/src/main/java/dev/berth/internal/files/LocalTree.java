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
import org.jspecify.annotations.Nullable;

/**
 * Lists a tree on this machine: each folder ahead of what it holds, in the order of names. Only a
 * link at the top is followed. Sockets, pipes and devices are left out.
 */
final class LocalTree {
  private LocalTree() {}

  static List<LocalFile> whole(Path top) throws IOException {
    List<LocalFile> found = new ArrayList<>();
    add(LocalFile.of(top.toRealPath(), ""), null, found);
    return found;
  }

  static List<LocalFile> withoutIgnored(Path top, Git git) throws IOException {
    Path real = top.toRealPath();
    List<LocalFile> found = new ArrayList<>();
    add(LocalFile.of(real, ""), IgnoreRules.of(real, git), found);
    return found;
  }

  private static void add(LocalFile file, @Nullable IgnoreRules rules, List<LocalFile> found)
      throws IOException {
    found.add(file);
    if (file.kind() != Kind.FOLDER) {
      return;
    }
    if (Thread.interrupted()) {
      throw Waits.interrupted(new InterruptedException());
    }
    for (LocalFile child : children(file, rules)) {
      if (rules == null || child.kind() != Kind.FOLDER) {
        add(child, null, found);
      } else if (!Files.isDirectory(child.path().resolve(Sync.RECORDS))) {
        // Snapshots that lie inside the project would otherwise go into the next snapshot.
        String name = child.name().substring(file.name().length() + 1);
        add(child, rules.inside(name, child.path()), found);
      }
    }
  }

  private static List<LocalFile> children(LocalFile folder, @Nullable IgnoreRules rules)
      throws IOException {
    List<LocalFile> children = new ArrayList<>();
    try (DirectoryStream<Path> paths = Files.newDirectoryStream(folder.path())) {
      for (Path path : paths) {
        String name = LocalPaths.text(path.getFileName());
        try {
          LocalFile child = LocalFile.of(path, folder.name() + "/" + name);
          if (child.kind() != Kind.OTHER
              && (rules == null || !rules.ignores(name, child.kind() == Kind.FOLDER))) {
            children.add(child);
          }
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
