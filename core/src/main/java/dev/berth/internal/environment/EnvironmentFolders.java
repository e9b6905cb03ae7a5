package dev.berth.internal.environment;

import dev.berth.spi.RecipeFiles;
import dev.berth.spi.Site;

/** Where environments and images are kept. */
public final class EnvironmentFolders {
  private EnvironmentFolders() {}

  /**
   * Returns the folder that holds {@code envs}. Each work directory has its own under the profile's
   * {@code envDir}, because freeing an environment checks only the runs of one work directory.
   */
  public static String root(Site site) {
    String owner = RecipeFiles.none().plus("workDir", site.workDir()).digest().substring(0, 8);
    return site.profile()
        .setting("envDir")
        .map(folder -> site.expand(folder) + "/" + owner)
        .orElseGet(site::workDir);
  }

  /**
   * Returns the folder that a path such as {@code envs/NAME} or {@code images/NAME} starts from.
   */
  static String rootOf(Site site, String path) {
    return path.startsWith("envs/") ? root(site) : site.workDir();
  }
}
