package dev.berth.internal.files;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.berth.ClusterException;
import java.io.IOException;
import java.net.URI;
import java.nio.file.FileSystem;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.text.Normalizer;
import java.util.Collection;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.Locale;
import java.util.Map;
import java.util.StringJoiner;
import java.util.regex.Pattern;

/**
 * Turns this machine's paths into the cluster's text, and back. A JVM that starts in the C locale
 * cannot spell names outside ASCII as strings, but it keeps their bytes in a URI.
 */
final class LocalNames {
  private static final char UNREADABLE = '\uFFFD';
  private static final Pattern NOT_FOR_WINDOWS =
      Pattern.compile(
          "(?is).*[<>:\"\\\\|?*\\x00-\\x1f].*|.*[. ]|(con|prn|aux|nul|com\\d|lpt\\d)(\\..*)?");

  private LocalNames() {}

  /** Returns a path with '/' between its names. */
  static String text(Path path) {
    String text = path.toString();
    if (text.indexOf(UNREADABLE) < 0) {
      return text.replace(path.getFileSystem().getSeparator(), "/");
    }
    StringJoiner names = new StringJoiner("/", path.isAbsolute() ? "/" : "", "");
    for (Path name : path) {
      names.add(Path.of("/").resolve(name).toUri().getPath().replace("/", ""));
    }
    if (names.toString().indexOf(UNREADABLE) >= 0) {
      throw new ClusterException("The name " + names + " is not UTF-8. Rename the file.");
    }
    return names.toString();
  }

  /** Returns the path for text with '/' between its names. */
  static Path path(FileSystem system, String text) {
    try {
      return system.getPath(text);
    } catch (InvalidPathException e) {
      if (isWindows(system) || text.indexOf('\0') >= 0) {
        throw new ClusterException("This machine cannot name a file " + text + ".", e);
      }
      Path path = system.getPath(text.startsWith("/") ? "/" : "");
      for (String name : text.split("/", -1)) {
        if (!name.isEmpty()) {
          String escaped = HexFormat.of().withPrefix("%").formatHex(name.getBytes(UTF_8));
          path = path.resolve(Path.of(URI.create("file:///" + escaped)).getFileName());
        }
      }
      return path;
    }
  }

  /** Returns an entry of a folder, and refuses a name that would lead anywhere else. */
  static Path child(Path folder, String name) {
    if (!isPlain(name, isWindows(folder.getFileSystem()))) {
      throw new ClusterException(
          "\"%s\" cannot be the name of a file in %s. Rename it on the cluster."
              .formatted(name, folder));
    }
    return folder.resolve(path(folder.getFileSystem(), name));
  }

  static boolean isPlain(String name, boolean onWindows) {
    return !name.isEmpty()
        && !name.equals(".")
        && !name.equals("..")
        && name.indexOf(UNREADABLE) < 0
        && !(onWindows && NOT_FOR_WINDOWS.matcher(name).matches());
  }

  /** Tells whether two names in one folder lead to one file. */
  interface Folding {
    boolean joins(String one, String other) throws IOException;
  }

  /**
   * Refuses two paths that differ only in case or in how an accent is spelt, where that joins them.
   */
  static void refuseTwins(Collection<String> paths, Folding folding) throws IOException {
    Map<String, String> seen = new HashMap<>();
    for (String path : paths) {
      int name = path.lastIndexOf('/') + 1;
      String folded =
          Normalizer.normalize(path.substring(name), Normalizer.Form.NFD)
              .toUpperCase(Locale.ROOT)
              .toLowerCase(Locale.ROOT);
      String twins =
          seen.merge(path.substring(0, name) + folded, path.substring(name), (a, b) -> a + "/" + b);
      for (String twin : twins.split("/", -1)) {
        if (!twin.equals(path.substring(name)) && folding.joins(twin, path.substring(name))) {
          throw new ClusterException(
              "%s and %s would be one file on this machine's disk. Nothing was downloaded. Rename one on the cluster, or download them one by one."
                  .formatted(path.substring(0, name) + twin, path));
        }
      }
    }
  }

  /** Asks the disk itself, in a folder that holds neither name. */
  static boolean areOneFile(Path folder, String one, String other) throws IOException {
    Path probe = Files.createFile(child(folder, one));
    try {
      return Files.exists(child(folder, other));
    } finally {
      Files.delete(probe);
    }
  }

  /** Tells whether files there have modes, which on Windows they do not. */
  static boolean hasModes(Path path) {
    return path.getFileSystem().supportedFileAttributeViews().contains("unix");
  }

  private static boolean isWindows(FileSystem system) {
    return system.getSeparator().equals("\\");
  }
}
