package dev.berth.internal.text;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.net.URLEncoder;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.regex.Pattern;

/** Folders of a client as text, which a client on another operating system may read. */
public final class FolderNames {
  private static final Pattern WINDOWS_PATH = Pattern.compile("(?s)([A-Za-z]:|\\\\)\\\\.*");

  private FolderNames() {}

  public static String write(Path folder) {
    // Other systems take a whole Windows path for one name in the working directory.
    String name = String.valueOf(folder.getFileName());
    return WINDOWS_PATH.matcher(name).matches() ? name : folder.toString();
  }

  /** Returns an absolute path. One that this system cannot hold is escaped, and so is not found. */
  public static Path read(String folder) {
    if (folder.isBlank() || folder.indexOf('\0') >= 0) {
      throw new IllegalArgumentException(
          "Give the path of a folder, or \".\" for this program's working directory.");
    }
    try {
      return Path.of(folder).toAbsolutePath().normalize();
    } catch (InvalidPathException e) {
      return Path.of(URLEncoder.encode(folder, UTF_8).replace("*", "%2A")).toAbsolutePath();
    }
  }
}
