package dev.berth.spi;

import dev.berth.Profile;

/** What is known of a cluster without asking it. In a preview, paths stay as they were written. */
public interface Site {
  /** Returns the profile. */
  Profile profile();

  /** Returns the user's name on the cluster. */
  String user();

  /** Returns the absolute path of Berth's work directory. */
  String workDir();

  /** Returns the host name that the login node itself reports. */
  String machine();

  /**
   * Tells whether the login node has a scheduler's commands, so that work may run on machines with
   * other hardware. A preview assumes that it has.
   */
  default boolean hasScheduler() {
    return true;
  }

  /**
   * Returns the absolute form of a user's path: a leading {@code ~}, {@code $USER}, {@code $HOME}
   * and {@code $SCRATCH} are expanded, and a relative path starts where a login does.
   */
  String expand(String path);
}
