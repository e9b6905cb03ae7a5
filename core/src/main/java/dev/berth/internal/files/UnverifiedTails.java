package dev.berth.internal.files;

import dev.berth.internal.files.RemoteTree.Range;
import dev.berth.internal.files.Unpacker.Staged;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;

/**
 * The ends of downloaded files that need a checksum, because their archive was cut or tar failed.
 * Tar pads with zeros a file that it cannot read to the end, and only its exit code tells. And if
 * tar dies, the script's error text can be taken for a file's last bytes.
 */
final class UnverifiedTails {
  private static final int TAR_BLOCK = 512;
  private static final int LAST_WORDS = 4096;

  private final List<Range> ranges = new ArrayList<>();

  /** Takes the names of one archive, in its order. */
  void add(List<String> names, Unpacker unpacker) throws IOException {
    long toTheEnd = 0;
    for (int i = names.size() - 1; i >= 0; i--) {
      Optional<Path> file = unpacker.file(names.get(i)).map(Staged::file);
      long size = file.isPresent() ? Files.size(file.get()) : 0;
      long lastBlock = (size - 1) / TAR_BLOCK * TAR_BLOCK;
      if (size > 0 && toTheEnd < LAST_WORDS) {
        ranges.add(
            new Range(names.get(i), file.orElseThrow(), Math.max(0, size - LAST_WORDS), size));
      } else if (size > 0 && isZeroFrom(file.orElseThrow(), lastBlock)) {
        ranges.add(new Range(names.get(i), file.orElseThrow(), lastBlock, size));
      }
      toTheEnd += ArchiveEntry.archiveSize(size);
    }
  }

  List<Range> ranges() {
    return ranges;
  }

  void forget(String name) {
    ranges.removeIf(range -> range.name().equals(name));
  }

  void clear() {
    ranges.clear();
  }

  private static boolean isZeroFrom(Path file, long offset) throws IOException {
    try (InputStream in = Files.newInputStream(file)) {
      in.skipNBytes(offset);
      byte[] end = in.readAllBytes();
      return Arrays.equals(end, new byte[end.length]);
    }
  }
}
