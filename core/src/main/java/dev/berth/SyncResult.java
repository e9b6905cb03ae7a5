package dev.berth;

import java.util.List;

/** A snapshot of a project on the cluster, and what it took to make it. Immutable. */
public interface SyncResult {
  /** Returns the snapshot's absolute path, for {@link Command#directory}. */
  String remotePath();

  /** Returns the new and changed files and links, relative to the project, with '/' in paths. */
  List<String> sent();

  /** Returns the total size of {@link #sent()}. */
  long bytesSent();

  /**
   * Returns what this machine has and the snapshot got no copy of, such as what git ignores. Paths
   * are as in {@link #sent()}, but a folder ends in '/' and stands for all that it holds. {@code
   * .git} is not listed.
   */
  List<String> leftOut();
}
