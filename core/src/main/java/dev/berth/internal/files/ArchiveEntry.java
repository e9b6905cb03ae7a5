package dev.berth.internal.files;

import dev.berth.internal.files.LocalFile.Kind;
import dev.berth.internal.util.TarOutput;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.time.Instant;
import java.util.List;

/**
 * A file, folder or link to send.
 *
 * @param name its path in the archive
 * @param version tells whether an entry of this name that was sent before a cut is still right
 * @param target where a link leads
 */
record ArchiveEntry(
    String name,
    Kind kind,
    int mode,
    Instant modified,
    long size,
    Object version,
    String target,
    Content content) {

  private static final Content EMPTY = from -> InputStream.nullInputStream();

  /** A file's bytes. Closing the stream fails if the file changed while it was read. */
  interface Content {
    InputStream open(long from) throws IOException;

    static Content of(byte[] bytes) {
      return from -> new ByteArrayInputStream(bytes, (int) from, bytes.length);
    }
  }

  static ArchiveEntry of(String name, LocalFile file) throws IOException {
    return switch (file.kind()) {
      case FOLDER -> folder(name, file.mode());
      case LINK ->
          new ArchiveEntry(name, Kind.LINK, 0, Instant.EPOCH, 0, file, file.linkTarget(), EMPTY);
      default -> file(name, file.remoteMode(), file.modified(), file.size(), file, file::open);
    };
  }

  static ArchiveEntry folder(String name, int mode) {
    return new ArchiveEntry(name, Kind.FOLDER, mode, Instant.EPOCH, 0, mode, "", EMPTY);
  }

  static ArchiveEntry file(
      String name, int mode, Instant modified, long size, Object version, Content content) {
    // An archive's times are whole seconds, and tar warns about a time of 0.
    Instant time = Instant.ofEpochSecond(Math.max(1, modified.getEpochSecond()));
    return new ArchiveEntry(name, Kind.FILE, mode, time, size, version, "", content);
  }

  /** Returns the approximate size of an archive of these entries. */
  static long archiveSize(List<ArchiveEntry> entries) {
    return entries.stream().mapToLong(entry -> archiveSize(entry.size)).sum();
  }

  static long archiveSize(long fileSize) {
    return 512 + ((fileSize + 511) & -512L);
  }

  ArchiveEntry readOnly() {
    return new ArchiveEntry(name, kind, mode & ~0222, modified, size, version, target, content);
  }

  void addTo(TarOutput tar) throws IOException {
    if (kind == Kind.FOLDER) {
      tar.directory(name, mode);
    } else if (kind == Kind.LINK) {
      tar.symlink(name, target);
    } else {
      try (InputStream in = content.open(0)) {
        tar.file(name, mode, modified, size, in);
      }
    }
  }
}
