package dev.berth.internal.files;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.berth.internal.files.LocalFile.Kind;
import dev.berth.internal.store.TarWriter;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.DigestInputStream;
import java.security.MessageDigest;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoField;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * A project as one scan found it, and the hashes of its files as they become known.
 *
 * <p>Its manifest has a line of two digests, of all stamps and of all content, and then "STAMP MODE
 * SIZE HASH" for each file and link. The manifest lives with the snapshot, so that any later JVM
 * can skip reading the files whose stamps are unchanged.
 */
final class Project {
  /** The stamp of a file so fresh that another write might leave its times as they are. */
  static final String TOO_FRESH = "fresh";

  private static final Duration COARSE_TICK = Duration.ofSeconds(2);
  private static final Duration FINE_TICK = Duration.ofMillis(50);
  private static final int LARGEST_SCRIPT = 1 << 20;

  private final Instant scanned;
  private final List<LocalFile> folders;
  private final List<LocalFile> files;
  private final Map<String, String> hashes = new HashMap<>();
  private final TarWriter nowhere = new TarWriter(OutputStream.nullOutputStream());
  private final String stamps;

  Project(Path top) throws IOException {
    scanned = Instant.now();
    List<LocalFile> all = LocalTree.withoutIgnored(top);
    folders = all.stream().filter(file -> file.kind() == Kind.FOLDER).toList();
    files = all.stream().filter(file -> file.kind() != Kind.FOLDER).toList();
    StringBuilder text = folderModes();
    boolean settled = true;
    for (LocalFile file : files) {
      String stamp = stamp(file);
      settled &= !stamp.equals(TOO_FRESH);
      text.append(stamp).append(' ').append(shape(file)).append(file.name()).append('\0');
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

  /**
   * Tells whether a file is what a line of an earlier manifest says, and reads it only if need be.
   */
  boolean matches(LocalFile file, String line) throws IOException {
    String[] was = line.split(" ", -1);
    if (was.length != 4 || !shape(file).equals(was[1] + " " + was[2])) {
      return false;
    }
    boolean vouched = !was[0].equals(TOO_FRESH) && was[0].equals(stamp(file));
    String hash = vouched ? was[3] : addTo(nowhere, "", file);
    hashes.put(file.name(), hash);
    return hash.equals(was[3]);
  }

  /** Adds a file or a link to an archive, and returns the hash of the very bytes that went in. */
  String addTo(TarWriter tar, String folder, LocalFile file) throws IOException {
    MessageDigest digest = Digests.start();
    if (file.kind() == Kind.LINK) {
      String target = file.linkTarget();
      digest.update(target.getBytes(UTF_8));
      tar.symlink(folder + file.name(), target);
    } else {
      byte[] script = needsUnixLineEnds(file) ? withUnixLineEnds(file) : null;
      // An edit on the cluster must change the time, even where times are whole seconds.
      Instant latest = scanned.minus(COARSE_TICK);
      try (InputStream content =
          script == null ? Files.newInputStream(file.path()) : new ByteArrayInputStream(script)) {
        tar.file(
            folder + file.name(),
            file.remoteMode(),
            file.modified().isAfter(latest) ? latest : file.modified(),
            script == null ? file.size() : script.length,
            new DigestInputStream(content, digest));
      }
    }
    String hash = Digests.finish(digest);
    hashes.put(file.name(), hash);
    return hash;
  }

  /** Returns the digest of all names, modes and content. Every file's hash must be known. */
  String content() {
    StringBuilder text = folderModes();
    for (LocalFile file : files) {
      text.append(shape(file)).append(hashes.get(file.name())).append(file.name()).append('\0');
    }
    return Digests.of(text);
  }

  /** Returns the manifest. Every file's hash must be known. */
  String manifest() {
    StringBuilder text = new StringBuilder(stamps + " " + content() + "\n");
    for (LocalFile file : files) {
      text.append(stamp(file)).append(' ').append(shape(file)).append(' ');
      text.append(hashes.get(file.name())).append('\n');
    }
    return text.toString();
  }

  private StringBuilder folderModes() {
    StringBuilder text = new StringBuilder();
    folders.forEach(folder -> text.append(folder.mode()).append(folder.name()).append('\0'));
    return text;
  }

  private String stamp(LocalFile file) {
    Duration tick = file.changed().get(ChronoField.NANO_OF_SECOND) == 0 ? COARSE_TICK : FINE_TICK;
    return file.changed().plus(tick).isBefore(scanned)
        ? nanos(file.modified()) + "." + nanos(file.changed())
        : TOO_FRESH;
  }

  private static String nanos(Instant time) {
    return Long.toHexString(time.getEpochSecond() * 1_000_000_000 + time.getNano());
  }

  private static String shape(LocalFile file) {
    return (file.kind() == Kind.LINK ? "link" : Integer.toOctalString(file.mode()))
        + " "
        + file.size();
  }

  /** Git on Windows checks scripts out with CRLF, and bash cannot run them so. */
  private static boolean needsUnixLineEnds(LocalFile file) throws IOException {
    return file.lacksMode() && file.size() <= LARGEST_SCRIPT && file.isScript();
  }

  private static byte[] withUnixLineEnds(LocalFile file) throws IOException {
    String text = Files.readString(file.path(), ISO_8859_1);
    boolean carriesBinary = text.indexOf('\0') >= 0;
    return (carriesBinary ? text : text.replace("\r\n", "\n")).getBytes(ISO_8859_1);
  }
}
