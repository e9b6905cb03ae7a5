package dev.berth.internal.files;

import dev.berth.internal.util.Digests;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Path;
import java.time.Instant;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** The hashes of files that this JVM has read, for as long as their sizes and times stay. */
final class FileHashes {
  private static final int MOST_KEPT = 20_000;
  private static final Map<Stamp, Hash> KNOWN = new ConcurrentHashMap<>();

  private FileHashes() {}

  static String of(LocalFile file) throws IOException {
    if (file.copy() != null || !ProjectManifest.isSettled(file, Instant.now())) {
      return read(file);
    }
    if (KNOWN.size() > MOST_KEPT) {
      KNOWN.clear();
    }
    return KNOWN.computeIfAbsent(Stamp.of(file), stamp -> new Hash()).of(file);
  }

  static void forget(LocalFile file) {
    KNOWN.remove(Stamp.of(file));
  }

  private static String read(LocalFile file) throws IOException {
    try (InputStream in = file.open(0)) {
      return Digests.of(in, file.size());
    }
  }

  private record Stamp(Path path, long size, Instant modified, Instant changed) {
    static Stamp of(LocalFile file) {
      return new Stamp(file.path(), file.size(), file.modified(), file.changed());
    }
  }

  /** Threads that want one file's hash at once read it once. */
  private static final class Hash {
    private @Nullable String value;

    synchronized String of(LocalFile file) throws IOException {
      if (value == null) {
        value = read(file);
      }
      return value;
    }
  }
}
