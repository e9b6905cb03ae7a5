package dev.berth.internal.files;

import static java.nio.file.StandardCopyOption.REPLACE_EXISTING;

import dev.berth.internal.files.LocalFile.Kind;
import dev.berth.internal.util.Deadline;
import dev.berth.internal.util.Digests;
import dev.berth.internal.util.Waits;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.channels.Channels;
import java.nio.channels.SeekableByteChannel;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Consumer;
import org.apache.commons.io.function.IOFunction;
import org.apache.commons.io.function.IOSupplier;
import org.jspecify.annotations.Nullable;

/**
 * Gives a consistent version of each file in a tree that programs may be writing to. Most files are
 * read in place, and a change during the read leads to a new scan. A file that keeps changing is
 * read from a temporary copy.
 */
final class StableFiles implements AutoCloseable {
  /** A file that was not written for this long is taken to be between two saves. */
  private static final Duration QUIET = Duration.ofMillis(50);

  /** A file that only grows for this long is taken for a log. */
  private static final Duration GROWTH = Duration.ofSeconds(2);

  private static final int MOST_REWRITES = 40;
  private static final int MOST_SCANS = 20;

  private final IOSupplier<List<LocalFile>> walk;
  private final Consumer<String> notices;
  private final boolean checksAfterwards;
  private final Set<String> changedOnce = new HashSet<>();
  private final Map<String, LocalFile> copies = new HashMap<>();
  private List<LocalFile> lastScan = List.of();
  private @Nullable ScratchFolder folder;

  /** The entries that were fresh in the scan in use, if it did not wait for them. */
  private List<LocalFile> unsettled = List.of();

  private Deadline quiet = Deadline.in(QUIET);

  StableFiles(IOSupplier<List<LocalFile>> walk, Consumer<String> notices) {
    this(walk, notices, false);
  }

  /** With {@code checksAfterwards} the first scan does not wait: ask {@link #hasSettled}. */
  StableFiles(
      IOSupplier<List<LocalFile>> walk, Consumer<String> notices, boolean checksAfterwards) {
    this.checksAfterwards = checksAfterwards;
    this.walk = walk;
    this.notices = notices;
  }

  /** Scans the tree and uses it, and does both again if a file changes or goes meanwhile. */
  <T> T use(IOFunction<List<LocalFile>, T> use) throws IOException {
    for (int scans = 1; ; scans++) {
      try {
        return use.apply(scan());
      } catch (IOException | UncheckedIOException e) {
        Throwable fault = e instanceof IOException ? e : e.getCause();
        boolean changed =
            fault instanceof FileChangedException
                || fault instanceof EOFException
                || fault instanceof NoSuchFileException;
        if (!changed || scans == MOST_SCANS) {
          throw e;
        }
        Waits.sleep(QUIET);
      }
    }
  }

  /** Tells whether no file was in the middle of a save during the scan that was used. */
  boolean hasSettled() throws IOException {
    if (unsettled.isEmpty()) {
      return true;
    }
    Waits.sleep(quiet.left());
    try {
      for (LocalFile file : unsettled) {
        if (!file.isUnchanged()) {
          return false;
        }
      }
      // A file can go and come back within one tick of its folder's time.
      return unsettled.stream().noneMatch(file -> file.kind() == Kind.FOLDER)
          || walk.get().equals(lastScan);
    } catch (NoSuchFileException gone) {
      return false;
    }
  }

  @Override
  public void close() {
    if (folder != null) {
      folder.close();
    }
  }

  private List<LocalFile> scan() throws IOException {
    Instant start = Instant.now();
    List<LocalFile> files = walk.get();
    unsettled = List.of();
    if (checksAfterwards && lastScan.isEmpty()) {
      Instant scanned = start;
      unsettled = files.stream().filter(file -> isFresh(file, scanned)).toList();
      quiet = Deadline.in(QUIET);
      lastScan = files;
      return files;
    }
    if (isAnyFresh(files, start)) {
      // In the middle of a save, a file is empty, half written or missing from its folder.
      Waits.sleep(QUIET);
      start = Instant.now();
      files = walk.get();
    }
    Map<String, LocalFile> before = new HashMap<>();
    lastScan.forEach(file -> before.put(file.name(), file));
    lastScan = files;
    List<LocalFile> versions = new ArrayList<>();
    for (LocalFile file : files) {
      if (file.kind() == Kind.FILE && !copies.containsKey(file.name())) {
        boolean changed = !before.getOrDefault(file.name(), file).equals(file);
        if ((changed && !changedOnce.add(file.name())) || isFresh(file, start)) {
          copies.put(file.name(), copy(file));
        }
      }
      versions.add(file.kind() == Kind.FILE ? copies.getOrDefault(file.name(), file) : file);
    }
    return versions;
  }

  private static boolean isAnyFresh(List<LocalFile> files, Instant start) {
    return files.stream().anyMatch(file -> isFresh(file, start));
  }

  /** A time in the future comes from another machine's clock, so it does not count as fresh. */
  private static boolean isFresh(LocalFile file, Instant start) {
    return file.changed().isAfter(start.minus(QUIET)) && !file.changed().isAfter(Instant.now());
  }

  private LocalFile copy(LocalFile file) throws IOException {
    if (folder == null) {
      folder = new ScratchFolder(Path.of(System.getProperty("java.io.tmpdir")));
    }
    Path copy = folder.next();
    Deadline isLog = Deadline.in(GROWTH);
    Object lastKey = null;
    long lastSize = 0;
    for (int rewrites = 0; rewrites < MOST_REWRITES; ) {
      LocalFile before = LocalFile.of(file.path(), file.name());
      Object key = Files.readAttributes(file.path(), BasicFileAttributes.class).fileKey();
      try (SeekableByteChannel source = Files.newByteChannel(file.path())) {
        long size = Files.copy(Channels.newInputStream(source), copy, REPLACE_EXISTING);
        Waits.sleep(QUIET);
        if (before.isUnchanged()) {
          return before.copiedTo(copy, size);
        }
        boolean shrank = size < lastSize && Objects.equals(key, lastKey) && source.size() != size;
        if (shrank || !startsWith(source, copy, size)) {
          rewrites++;
          isLog = Deadline.in(GROWTH);
        } else if (isLog.passed()) {
          notices.accept(file.path() + " is still being written. It goes as it was just now.");
          return before.copiedTo(copy, size);
        }
        lastKey = key;
        lastSize = size;
      }
    }
    // As a plain IOException this ends the transfer, since another scan would not help.
    throw new IOException(new FileChangedException(file.path()).getMessage());
  }

  private static boolean startsWith(SeekableByteChannel source, Path copy, long size)
      throws IOException {
    try (InputStream copied = Files.newInputStream(copy)) {
      return Digests.of(Channels.newInputStream(source.position(0)), size)
          .equals(Digests.of(copied, size));
    } catch (EOFException shorter) {
      return false;
    }
  }
}
