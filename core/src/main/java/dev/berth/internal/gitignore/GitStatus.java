package dev.berth.internal.gitignore;

import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/**
 * How a folder of a repository differs from the commit that is checked out.
 *
 * @param changed the tracked paths that were edited, added or removed, relative to the folder
 * @param untracked the files and folders that git does not track, ignored ones too, each with a
 *     leading slash and none at its end. The folder itself is the empty string.
 */
public record GitStatus(String commit, List<String> changed, Set<String> untracked) {
  /**
   * Reads {@code git status --porcelain -z --no-renames}.
   *
   * @param prefix the folder's path in the repository, which is empty or ends in a slash
   */
  static GitStatus parse(String commit, String prefix, String output) {
    List<String> changed = new ArrayList<>();
    Set<String> untracked = new HashSet<>();
    for (String entry : output.split("\0", -1)) {
      // After "XY " comes a path in the folder, or that of a folder around it.
      String path = entry.substring(Math.min(entry.length(), 3 + prefix.length()));
      if (entry.startsWith("??") || entry.startsWith("!!")) {
        untracked.add(("/" + path).replaceFirst("/\\z", ""));
      } else if (!entry.isEmpty()) {
        changed.add(path);
      }
    }
    return new GitStatus(commit, changed, untracked);
  }

  /** Takes a path from the folder, with a leading slash. */
  public boolean isUntracked(String path) {
    for (int end = path.length(); end >= 0; end = path.lastIndexOf('/', end - 1)) {
      if (untracked.contains(path.substring(0, end))) {
        return true;
      }
    }
    return false;
  }
}
