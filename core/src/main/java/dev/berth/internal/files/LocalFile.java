package dev.berth.internal.files;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import dev.berth.internal.util.Digests;
import dev.berth.internal.util.LocalPaths;
import java.io.FilterInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.nio.file.attribute.FileTime;
import java.security.DigestInputStream;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.apache.commons.io.function.IOConsumer;
import org.apache.commons.io.input.BoundedInputStream;
import org.jspecify.annotations.Nullable;

/**
 * A file, folder or link on this machine, as one stat saw it.
 *
 * @param name its path from the top of its tree, with a leading slash; empty for the top itself
 * @param changed the ctime, which no program can set back; on Windows, the modification time
 * @param copy a temporary copy to read instead, if the file itself keeps changing
 * @param target where a link leads that only the snapshot has
 */
record LocalFile(
    Path path,
    String name,
    Kind kind,
    int mode,
    long size,
    Instant modified,
    Instant changed,
    @Nullable Path copy,
    @Nullable String target) {

  enum Kind {
    FILE,
    FOLDER,
    LINK,
    OTHER;

    /** Returns the kind in a mode from stat. */
    static Kind of(int mode) {
      return switch (mode & 0170000) {
        case 0100000 -> FILE;
        case 0040000 -> FOLDER;
        case 0120000 -> LINK;
        default -> OTHER;
      };
    }
  }

  static LocalFile of(Path path, String name) throws IOException {
    return LocalNames.hasModes(path) ? withMode(path, name) : withGuessedMode(path, name);
  }

  private static LocalFile withMode(Path path, String name) throws IOException {
    Map<String, Object> facts =
        Files.readAttributes(path, "unix:mode,size,lastModifiedTime,ctime", NOFOLLOW_LINKS);
    int mode = (Integer) Objects.requireNonNull(facts.get("mode"));
    Kind kind = Kind.of(mode);
    return new LocalFile(
        path,
        name,
        kind,
        // A folder that its owner cannot write could be neither filled nor moved into place.
        (mode & 0777) | (kind == Kind.FOLDER ? 0700 : 0),
        kind == Kind.FILE ? (Long) Objects.requireNonNull(facts.get("size")) : 0,
        ((FileTime) Objects.requireNonNull(facts.get("lastModifiedTime"))).toInstant(),
        ((FileTime) Objects.requireNonNull(facts.get("ctime"))).toInstant(),
        null,
        null);
  }

  private static LocalFile withGuessedMode(Path path, String name) throws IOException {
    BasicFileAttributes facts =
        Files.readAttributes(path, BasicFileAttributes.class, NOFOLLOW_LINKS);
    Kind kind = facts.isSymbolicLink() ? Kind.LINK : facts.isDirectory() ? Kind.FOLDER : Kind.FILE;
    Instant modified = facts.lastModifiedTime().toInstant();
    long size = kind == Kind.FILE ? facts.size() : 0;
    return new LocalFile(
        path, name, kind, kind == Kind.FILE ? 0644 : 0755, size, modified, modified, null, null);
  }

  /** Returns a link, or with no target a folder, that a snapshot has and this machine lacks. */
  static LocalFile added(Path top, String name, @Nullable String target) {
    Kind kind = target == null ? Kind.FOLDER : Kind.LINK;
    return new LocalFile(top, name, kind, 0755, 0, Instant.EPOCH, Instant.EPOCH, null, target);
  }

  /** Returns the approximate size of an archive of these files. */
  static long archiveSize(List<LocalFile> files) {
    return files.stream().mapToLong(file -> ArchiveEntry.archiveSize(file.size)).sum();
  }

  LocalFile copiedTo(Path place, long length) {
    return new LocalFile(path, name, kind, mode, length, modified, changed, place, null);
  }

  boolean isUnchanged() throws IOException {
    return copy != null || equals(of(path, name));
  }

  /** Opens the content at an offset. Closing it fails if the file has changed since the stat. */
  InputStream open(long from) throws IOException {
    InputStream in = Files.newInputStream(copy == null ? path : copy);
    InputStream checked =
        new FilterInputStream(in) {
          @Override
          public void close() throws IOException {
            super.close();
            if (!isUnchanged()) {
              throw new FileChangedException(path);
            }
          }
        };
    try {
      checked.skipNBytes(from);
      return checked;
    } catch (IOException e) {
      in.close();
      throw e;
    }
  }

  /** Opens all of the content. Closing it passes on the hash, if all of it has been read. */
  InputStream openHashing(IOConsumer<String> onHash) throws IOException {
    BoundedInputStream counted = BoundedInputStream.builder().setInputStream(open(0)).get();
    return new DigestInputStream(counted, Digests.start()) {
      @Override
      public void close() throws IOException {
        super.close();
        if (counted.getCount() == size) {
          onHash.accept(Digests.finish(getMessageDigest()));
        }
      }
    };
  }

  /**
   * Returns the mode on the cluster. Where files have no modes, as on Windows, scripts and programs
   * are executable.
   */
  int remoteMode() throws IOException {
    return lacksMode() && (isScript() || startsWith("\177ELF")) ? 0755 : mode;
  }

  boolean lacksMode() {
    return kind == Kind.FILE && !LocalNames.hasModes(path);
  }

  boolean isScript() throws IOException {
    return name.endsWith(".sh") || startsWith("#!");
  }

  String linkTarget() throws IOException {
    return target != null ? target : LocalPaths.text(Files.readSymbolicLink(path));
  }

  private boolean startsWith(String magic) throws IOException {
    try (InputStream in = open(0)) {
      return new String(in.readNBytes(magic.length()), ISO_8859_1).equals(magic);
    }
  }
}
