package dev.berth.internal.util;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.berth.ClusterException;
import java.net.URI;
import java.nio.file.FileSystem;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.HexFormat;
import java.util.StringJoiner;

/**
 * Turns this machine's paths into the cluster's text, and back. A JVM that starts in the C locale
 * cannot spell names outside ASCII as strings, but it keeps their bytes in a URI.
 */
public final class LocalPaths {
  /** What decoding puts in place of bytes that are not UTF-8. */
  public static final char UNREADABLE = '\uFFFD';

  private LocalPaths() {}

  /** Returns a path with '/' between its names. */
  public static String text(Path path) {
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
  public static Path path(FileSystem system, String text) {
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

  public static boolean isWindows(FileSystem system) {
    return system.getSeparator().equals("\\");
  }
}
