package dev.berth;

import java.time.Duration;
import java.util.List;
import java.util.Optional;

/**
 * The user's space on the cluster at one moment, and what Berth takes of it. It prints as a table,
 * and its figures stay as they are after {@link #reclaim()}.
 */
public interface Storage extends Iterable<StorageArea> {
  /**
   * Returns the file systems {@code home}, {@code scratch} if there is one and {@code work} if the
   * work directory is in neither; Berth's folders {@code runs}, {@code code}, {@code environments}
   * and {@code images}, and {@code kept} if a project keeps a folder; and the profile's caches that
   * exist, each under its variable's name.
   */
  List<StorageArea> areas();

  /** Returns the area of that name, if there is one. */
  Optional<StorageArea> area(String name);

  /**
   * Removes the environments, images and caches that no queued or running job uses, and the
   * snapshots and {@linkplain RemoteFiles#store stored copies} that no run, ended or not, refers
   * to. It keeps each project's last snapshot, any in which a job wrote or edited a file, and what
   * {@link Project#keep} keeps. While an allocation or a user's own script is queued or running, it
   * cannot tell what is in use and removes none of these.
   *
   * @return the paths that were removed or emptied
   */
  List<String> reclaim();

  /**
   * Like {@link #reclaim()}, but first removes the run directories, with their logs and outputs, of
   * jobs that ended more than {@code age} ago. That also frees the code that only they refer to.
   */
  List<String> reclaim(Duration age);
}
