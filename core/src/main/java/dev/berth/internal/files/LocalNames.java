package dev.berth.internal.files;

import dev.berth.ClusterException;
import dev.berth.internal.util.LocalPaths;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.text.Normalizer;
import java.util.Collection;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Pattern;

/** Checks that this machine's disk can hold the names that come from the cluster. */
final class LocalNames {

  private static final Pattern NOT_FOR_WINDOWS =
      Pattern.compile(
          "(?is).*[<>:\"\\\\|?*\\x00-\\x1f].*|.*[. ]|(con|prn|aux|nul|com\\d|lpt\\d)(\\..*)?");

  private LocalNames() {}

  /** Returns an entry of a folder, and refuses a name that would lead anywhere else. */
  static Path child(Path folder, String name) {
    if (!isPlain(name, LocalPaths.isWindows(folder.getFileSystem()))) {
      throw new ClusterException(
          "\"%s\" cannot be the name of a file in %s. Rename it on the cluster."
              .formatted(name, folder));
    }
    return folder.resolve(LocalPaths.path(folder.getFileSystem(), name));
  }

  static boolean isPlain(String name, boolean onWindows) {
    return !name.isEmpty()
        && !name.equals(".")
        && !name.equals("..")
        && name.indexOf(LocalPaths.UNREADABLE) < 0
        && !(onWindows && NOT_FOR_WINDOWS.matcher(name).matches());
  }

  /** Tells whether two names in one folder lead to one file. */
  interface NameComparison {
    boolean joins(String one, String other) throws IOException;
  }

  /** Refuses two paths that differ only in case or Unicode form, if the disk takes them for one. */
  static void refuseCollisions(Collection<String> paths, NameComparison comparison)
      throws IOException {
    Map<String, String> seen = new HashMap<>();
    for (String path : paths) {
      int name = path.lastIndexOf('/') + 1;
      String folded =
          Normalizer.normalize(path.substring(name), Normalizer.Form.NFD)
              .toUpperCase(Locale.ROOT)
              .toLowerCase(Locale.ROOT);
      String similar =
          seen.merge(path.substring(0, name) + folded, path.substring(name), (a, b) -> a + "/" + b);
      for (String other : similar.split("/", -1)) {
        if (!other.equals(path.substring(name)) && comparison.joins(other, path.substring(name))) {
          throw new ClusterException(
              "%s and %s would be one file on this machine's disk. Nothing was downloaded. Rename one on the cluster, or download them one by one."
                  .formatted(path.substring(0, name) + other, path));
        }
      }
    }
  }

  /** Finds out by creating one of the files, in a folder that holds neither name. */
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
}
