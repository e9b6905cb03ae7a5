package dev.berth.internal.files;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.berth.internal.files.ArchiveEntry.Content;
import dev.berth.internal.files.LocalFile.Kind;
import dev.berth.internal.util.Digests;
import java.io.IOException;
import java.io.InputStream;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoField;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * A project as one scan found it, and the hashes of its files as they become known.
 *
 * <p>Its manifest has a line of two digests, of all stamps and of all content, and then "STAMP MODE
 * SIZE HASH" for each file and link. A stamp is a file's mtime, its ctime and a hash of its path.
 * The manifest is stored with the snapshot, so that any later JVM can skip reading the files whose
 * stamps are unchanged.
 */
final class ProjectManifest {
  /** The stamp of a file so fresh that another write might leave its times as they are. */
  static final String TOO_FRESH = "fresh";

  static final Duration COARSE_TICK = Duration.ofSeconds(2);
  private static final Duration FINE_TICK = Duration.ofMillis(50);
  private static final int LARGEST_SCRIPT = 1 << 20;

  private final Instant scanned;
  private final List<LocalFile> folders;
  private final List<LocalFile> files;
  private final Map<LocalFile, String> hashes;
  private final String stamps;

  /** "STAMP MODE SIZE " for each file. */
  private final IdentityHashMap<LocalFile, String> lineStarts = new IdentityHashMap<>();

  /** The digest of content in the manifest, once that has been made. */
  private volatile @Nullable String content;

  /**
   * Takes what a scan found.
   *
   * @param scanned a moment before the scan
   * @param hashes the hashes known so far, to which new ones are added
   */
  ProjectManifest(List<LocalFile> all, Instant scanned, Map<LocalFile, String> hashes) {
    this.scanned = scanned;
    this.hashes = hashes;
    folders = all.stream().filter(file -> file.kind() == Kind.FOLDER).toList();
    files = all.stream().filter(file -> file.kind() != Kind.FOLDER).toList();
    StringBuilder text = folderModes();
    boolean settled = true;
    for (LocalFile file : files) {
      String stamp = stamp(file);
      settled &= !stamp.equals(TOO_FRESH);
      String lineStart = stamp + " " + modeAndSize(file) + " ";
      lineStarts.put(file, lineStart);
      text.append(lineStart, 0, lineStart.length() - 1).append(file.name()).append('\0');
    }
    stamps = settled ? Digests.of(text) : TOO_FRESH;
  }

  List<LocalFile> folders() {
    return folders;
  }

  /** Returns the files and links. */
  List<LocalFile> files() {
    return files;
  }

  /** Returns the digest of all stamps, or {@link #TOO_FRESH}. */
  String stamps() {
    return stamps;
  }

  /** Tells whether a file matches a line of an earlier manifest, and reads it only if need be. */
  boolean matches(LocalFile file, String line) throws IOException {
    String start = lineStart(file);
    if (line.startsWith(start) && !start.startsWith(TOO_FRESH)) {
      hashes.put(file, line.substring(start.length()));
      return true;
    }
    String[] was = line.split(" ", -1);
    return was.length == 4
        && modeAndSize(file).equals(was[1] + " " + was[2])
        && hash(file).equals(was[3]);
  }

  /**
   * Returns the archive entry for a file, folder or link. A file is hashed as it is sent.
   *
   * @param latest the latest modification time that a file may get
   */
  ArchiveEntry entry(String folder, LocalFile file, Instant latest) throws IOException {
    ArchiveEntry plain = ArchiveEntry.of(folder + file.name(), file);
    if (file.kind() != Kind.FILE) {
      return plain;
    }
    Instant time = file.modified().isAfter(latest) ? latest : file.modified();
    if (needsUnixLineEnds(file)) {
      byte[] script = withUnixLineEnds(file);
      return ArchiveEntry.file(
          plain.name(), plain.mode(), time, script.length, file, Content.of(script));
    }
    Content content =
        from -> from == 0 ? file.openHashing(hash -> hashes.put(file, hash)) : file.open(from);
    return ArchiveEntry.file(plain.name(), plain.mode(), time, file.size(), file, content);
  }

  /** Returns the digest of all names, modes and content. It reads the files of unknown hash. */
  String content() throws IOException {
    StringBuilder text = folderModes();
    for (LocalFile file : files) {
      text.append(modeAndSize(file)).append(hash(file)).append(file.name()).append('\0');
    }
    return Digests.of(text);
  }

  /** Returns the manifest. It reads the files of unknown hash. */
  String manifest() throws IOException {
    content = content();
    StringBuilder text = new StringBuilder(stamps + " " + content + "\n");
    for (LocalFile file : files) {
      text.append(lineStart(file)).append(hash(file)).append('\n');
    }
    return text.toString();
  }

  /** Describes a snapshot of this content, unless that would take reading files. */
  Optional<LastSnapshot> asSnapshot(String name) throws IOException {
    Map<String, String> lines = new HashMap<>();
    for (LocalFile file : files) {
      String hash = hashes.get(file);
      if (hash == null) {
        return Optional.empty();
      }
      lines.put(file.name(), lineStart(file) + hash);
    }
    String digest = content != null ? content : content();
    return Optional.of(new LastSnapshot(name, false, true, digest, lines, lines.keySet()));
  }

  /** Returns a value that is equal for two projects only if their manifests are. */
  Object version() {
    return List.of(scanned, files, folderModes().toString());
  }

  /** Returns the manifest's length, and reads no file. */
  long manifestSize() {
    long size = stamps.length() + 1L + Digests.LENGTH + 1;
    for (LocalFile file : files) {
      size += lineStart(file).length() + Digests.LENGTH + 1;
    }
    return size;
  }

  private String lineStart(LocalFile file) {
    return Objects.requireNonNull(lineStarts.get(file));
  }

  private String hash(LocalFile file) throws IOException {
    String hash = hashes.get(file);
    if (hash != null) {
      return hash;
    }
    if (file.kind() == Kind.LINK) {
      hash = Digests.of(file.linkTarget());
    } else if (needsUnixLineEnds(file)) {
      hash = Digests.of(withUnixLineEnds(file));
    } else {
      try (InputStream in = file.open(0)) {
        hash = Digests.of(in, file.size());
      }
    }
    hashes.put(file, hash);
    return hash;
  }

  private StringBuilder folderModes() {
    StringBuilder text = new StringBuilder();
    folders.forEach(folder -> text.append(folder.mode()).append(folder.name()).append('\0'));
    return text;
  }

  /** Tells whether any write after that moment must change the file's times. */
  static boolean isSettled(LocalFile file, Instant moment) {
    Duration tick = file.changed().get(ChronoField.NANO_OF_SECOND) == 0 ? COARSE_TICK : FINE_TICK;
    return file.changed().plus(tick).isBefore(moment);
  }

  private String stamp(LocalFile file) {
    String target = file.target();
    if (target != null) {
      return Digests.of(target);
    }
    // A link that is followed may now lead to another file with the same times.
    String place = Integer.toHexString(file.path().toString().hashCode());
    return isSettled(file, scanned)
        ? nanos(file.modified()) + "." + nanos(file.changed()) + "." + place
        : TOO_FRESH;
  }

  private static String nanos(Instant time) {
    return Long.toHexString(time.getEpochSecond() * 1_000_000_000 + time.getNano());
  }

  private static String modeAndSize(LocalFile file) {
    String mode = file.kind() == Kind.LINK ? "link" : Integer.toOctalString(file.mode());
    return mode + " " + file.size();
  }

  /** Git on Windows checks scripts out with CRLF, and bash cannot run them so. */
  private static boolean needsUnixLineEnds(LocalFile file) throws IOException {
    return file.lacksMode() && file.size() <= LARGEST_SCRIPT && file.isScript();
  }

  private static byte[] withUnixLineEnds(LocalFile file) throws IOException {
    String text;
    try (InputStream in = file.open(0)) {
      text = new String(in.readAllBytes(), ISO_8859_1);
    }
    boolean carriesBinary = text.indexOf('\0') >= 0;
    return (carriesBinary ? text : text.replace("\r\n", "\n")).getBytes(ISO_8859_1);
  }
}
