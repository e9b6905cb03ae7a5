package dev.berth.internal.transport.ssh.config;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Locale;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Reads the Unix paths that the ssh of Git Bash, MSYS2 and Cygwin has for Windows' files. */
final class WindowsPaths {
  private static final Pattern ON_DRIVE = Pattern.compile("(?:/cygdrive)?/([a-zA-Z])(?:/(.*))?");

  private WindowsPaths() {}

  /** Returns the folder that this ssh calls {@code /}, or nothing for Windows' own ssh. */
  static Optional<Path> rootOf(Path ssh) {
    Optional<Path> aboveBin = Optional.ofNullable(ssh.getParent()).map(Path::getParent);
    if (Files.exists(ssh.resolveSibling("msys-2.0.dll"))) {
      return aboveBin.map(Path::getParent);
    }
    return aboveBin.filter(root -> Files.exists(ssh.resolveSibling("cygwin1.dll")));
  }

  /** Returns the name that Windows has for a file. Any other text stays as it is. */
  static String translate(String path, Optional<Path> root) {
    Matcher drive = ON_DRIVE.matcher(path);
    if (drive.matches()) {
      String rest = drive.group(2) == null ? "" : drive.group(2);
      return drive.group(1).toUpperCase(Locale.ROOT) + ":/" + rest;
    }
    // Two slashes start the name of a network share.
    boolean underRoot = path.startsWith("/") && !path.startsWith("//");
    return root.filter(unused -> underRoot).map(folder -> folder + path).orElse(path);
  }
}
