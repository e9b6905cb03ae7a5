package dev.berth.internal.files;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;
import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;
import static java.nio.file.StandardCopyOption.COPY_ATTRIBUTES;
import static java.nio.file.StandardCopyOption.REPLACE_EXISTING;
import static java.nio.file.StandardOpenOption.APPEND;
import static org.apache.commons.compress.archivers.tar.TarConstants.LF_DIR;
import static org.apache.commons.compress.archivers.tar.TarConstants.LF_LINK;
import static org.apache.commons.compress.archivers.tar.TarConstants.LF_NORMAL;
import static org.apache.commons.compress.archivers.tar.TarConstants.LF_SYMLINK;

import dev.berth.ClusterException;
import dev.berth.internal.files.TarInput.Header;
import dev.berth.internal.util.LocalPaths;
import dev.berth.internal.util.Streams;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Unpacks an archive that it does not trust. Entries are first saved as numbered files in a hidden
 * folder, and get their real names only once the whole archive has arrived.
 */
final class Unpacker implements AutoCloseable {
  /** An entry, and the file that holds the bytes received so far. */
  record Staged(Header entry, Path file) {}

  private final Path target;
  private final boolean isFolder;
  private final Consumer<String> notices;
  private final ScratchFolder stage;
  private final Map<List<String>, Staged> staged = new LinkedHashMap<>();
  private @Nullable Staged unfinished;
  private boolean closed;

  Unpacker(Path target, boolean isFolder, Consumer<String> notices) throws IOException {
    this.target = target;
    this.isFolder = isFolder;
    this.notices = notices;
    Path near = isFolder && Files.isDirectory(target) ? target : target.getParent();
    if (near == null) {
      throw new IOException(target + " is not there");
    }
    if (!Files.isDirectory(near)) {
      Files.createDirectories(near);
    }
    stage = new ScratchFolder(near);
  }

  /** Refuses names that this machine cannot give to files, or cannot tell apart. */
  synchronized void checkNames(Collection<String> paths) throws IOException {
    if (isFolder) {
      paths.forEach(this::names);
      LocalNames.refuseCollisions(
          paths, (one, other) -> LocalNames.areOneFile(stage.path(), one, other));
    }
  }

  /** Saves the entries of an archive, and passes on the name of each that is complete. */
  synchronized void stage(TarInput tar, Consumer<String> arrived) throws IOException {
    boolean isFirst = true;
    for (Header entry = tar.next(); entry != null && !closed; entry = tar.next()) {
      List<String> names = key(entry.name());
      boolean expected =
          isFolder
              ? !names.isEmpty() || entry.type() == LF_DIR
              : entry.type() == LF_NORMAL && isFirst;
      if (!expected) {
        throw refused(entry.name());
      }
      isFirst = false;
      drop(entry.name());
      Staged next = new Staged(entry, stage.next());
      if (entry.type() == LF_NORMAL) {
        // Note it before reading, so that a download that is cut can resume inside it.
        staged.put(names, next);
        unfinished = next;
      }
      if (entry.type() == LF_DIR || save(entry, tar, next.file)) {
        staged.put(names, next);
      }
      unfinished = null;
      arrived.accept(entry.name().replaceFirst("/\\z", ""));
    }
  }

  /** Returns a regular file of which some or all has come. */
  synchronized Optional<Staged> file(String name) {
    return Optional.ofNullable(staged.get(key(name)))
        .filter(found -> Files.isRegularFile(found.file, NOFOLLOW_LINKS));
  }

  synchronized boolean has(String name) {
    return staged.containsKey(key(name));
  }

  /** Returns the file in which an archive was cut. */
  synchronized Optional<Staged> unfinished() {
    return Optional.ofNullable(unfinished);
  }

  /** Adds the rest of a file that was cut. */
  synchronized void complete(Staged cut, InputStream rest) throws IOException {
    try (OutputStream out = Files.newOutputStream(cut.file, APPEND)) {
      Streams.copy(rest, out, cut.entry.size() - Files.size(cut.file));
    }
    finish(cut.entry, cut.file);
    unfinished = null;
  }

  synchronized void drop(String name) throws IOException {
    Staged old = staged.remove(key(name));
    if (old != null) {
      Files.deleteIfExists(old.file);
      unfinished = old.equals(unfinished) ? null : unfinished;
    }
  }

  /** Gives everything its real name. */
  synchronized void commit() throws IOException {
    if (!isFolder) {
      for (Staged only : staged.values()) {
        Files.move(only.file, target, ATOMIC_MOVE, REPLACE_EXISTING);
      }
      return;
    }
    if (!Files.isDirectory(target)) {
      createFolder(target, List.of());
    }
    Path top = target.toRealPath();
    for (Map.Entry<List<String>, Staged> next : staged.entrySet()) {
      List<String> names = next.getKey();
      if (next.getValue().entry.type() == LF_DIR) {
        folder(top, names);
      } else {
        Path parent = folder(top, names.subList(0, names.size() - 1));
        Path place = LocalNames.child(parent, names.get(names.size() - 1));
        Files.move(next.getValue().file, place, ATOMIC_MOVE, REPLACE_EXISTING);
      }
    }
  }

  @Override
  public synchronized void close() {
    closed = true;
    stage.close();
  }

  private List<String> key(String name) {
    return isFolder ? names(name) : List.of();
  }

  private static void finish(Header entry, Path file) throws IOException {
    Files.setLastModifiedTime(file, FileTime.from(entry.modified()));
    setMode(file, entry.mode());
  }

  private boolean save(Header entry, TarInput tar, Path file) throws IOException {
    switch (entry.type()) {
      case LF_NORMAL -> {
        try (OutputStream out = Files.newOutputStream(file)) {
          Streams.copy(tar, out, entry.size());
        }
        finish(entry, file);
      }
      case LF_LINK -> {
        Staged first = staged.get(names(entry.target()));
        if (first == null || first.entry.type() == LF_DIR) {
          throw refused(entry.target());
        }
        Files.copy(first.file, file, COPY_ATTRIBUTES, NOFOLLOW_LINKS);
      }
      case LF_SYMLINK -> {
        return saveLink(entry, file);
      }
      default -> {
        notices.accept("Left out " + entry.name() + ", which is a pipe or a device.");
        return false;
      }
    }
    return true;
  }

  private boolean saveLink(Header entry, Path file) throws IOException {
    try {
      Files.createSymbolicLink(file, LocalPaths.path(file.getFileSystem(), entry.target()));
      return true;
    } catch (IOException | UnsupportedOperationException e) {
      if (LocalNames.hasModes(file)) {
        throw e;
      }
      // Windows lets only administrators and machines in developer mode make links.
      notices.accept("Left out the link " + entry.name() + ", which this machine may not make.");
      return false;
    }
  }

  /** Returns a folder below the top, made if need be. Each step is checked on the disk itself. */
  private Path folder(Path top, List<String> names) throws IOException {
    Path folder = top;
    for (int depth = 1; depth <= names.size(); depth++) {
      Path next = LocalNames.child(folder, names.get(depth - 1));
      if (!Files.exists(next, NOFOLLOW_LINKS)) {
        createFolder(next, names.subList(0, depth));
      }
      folder = next.toRealPath();
      if (!folder.startsWith(top)) {
        throw new ClusterException(
            "The download would write outside %s, through the link %s. Remove the link, or download that folder by itself."
                .formatted(target, next));
      }
    }
    return folder;
  }

  private void createFolder(Path folder, List<String> names) throws IOException {
    Files.createDirectory(folder);
    Staged own = staged.get(names);
    if (own != null) {
      setMode(folder, own.entry.mode() | 0700);
    }
  }

  private List<String> names(String path) {
    List<String> names = new ArrayList<>(Arrays.asList(path.split("/", -1)));
    names.removeIf(name -> name.isEmpty() || name.equals("."));
    if (path.startsWith("/") || names.contains("..")) {
      throw refused(path);
    }
    names.forEach(name -> LocalNames.child(target, name));
    return names;
  }

  private static void setMode(Path path, int mode) throws IOException {
    if (LocalNames.hasModes(path)) {
      // A new folder keeps the setgid bit that it has from its parent.
      int inherited = (Integer) Files.getAttribute(path, "unix:mode") & 02000;
      Files.setAttribute(path, "unix:mode", mode | inherited);
    }
  }

  private ClusterException refused(String name) {
    return new ClusterException(
        "The cluster sent \"%s\", which has no place inside %s. Nothing was downloaded."
            .formatted(name, target));
  }
}
