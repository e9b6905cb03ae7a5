package dev.berth;

import java.util.OptionalLong;

/**
 * A file system or one of Berth's folders. A figure is missing where the cluster has none, or does
 * not give it in time. Immutable.
 */
public interface StorageArea {
  /** Returns a name such as {@code home} or {@code environments}. */
  String name();

  /** Returns the absolute path. */
  String path();

  /** Returns a folder's size, or what counts toward the user's quota on a file system. */
  OptionalLong usedBytes();

  /** Returns the user's quota on a file system: the soft limit if there is one. */
  OptionalLong quotaBytes();

  /** Returns what the user can still write to a file system, within both its size and the quota. */
  OptionalLong freeBytes();
}
