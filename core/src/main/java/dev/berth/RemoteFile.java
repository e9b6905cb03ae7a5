package dev.berth;

import java.time.Instant;

/** An entry of a remote folder. A link is described itself, and not what it leads to. Immutable. */
public interface RemoteFile {
  /** Returns the name within its folder. */
  String name();

  /** Returns the absolute path. */
  String path();

  /** Tells whether it is a folder. */
  boolean isDirectory();

  /** Tells whether it is a symbolic link. */
  boolean isLink();

  /** Returns the size in bytes, which for a folder says nothing of its content. */
  long size();

  /** Returns when it was last modified, to the second. */
  Instant modified();
}
