package dev.berth.internal.storage;

import dev.berth.ClusterException;
import dev.berth.spi.Site;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;

/** Where a user's files and Berth's lie on a cluster, each path under its name. */
final class StoragePaths {
  /**
   * Caches whose variables do not say so. A profile's "caches" also place checkpoints, logs,
   * settings and tokens (in HF_HOME), which nothing could make again.
   */
  private static final Set<String> ALSO_DISPOSABLE =
      Set.of("APPTAINER_TMPDIR", "CONDA_PKGS_DIRS", "TMPDIR", "TORCH_HOME");

  private StoragePaths() {}

  static Map<String, String> fileSystems(Site site) {
    Map<String, String> paths = new LinkedHashMap<>();
    paths.put("home", site.expand("~"));
    expanded(site, "$SCRATCH").ifPresent(path -> paths.put("scratch", path));
    if (paths.values().stream().noneMatch(path -> holds(path, site.workDir()))) {
      paths.put("work", site.workDir());
    }
    return paths;
  }

  static Map<String, String> berthFolders(Site site) {
    Map<String, String> paths = new LinkedHashMap<>();
    paths.put("runs", site.workDir() + "/runs");
    paths.put("code", site.workDir() + "/code");
    paths.put("environments", site.workDir() + "/envs");
    paths.put("images", site.workDir() + "/images");
    return paths;
  }

  /** Returns the profile's caches, each folder once, but none that is all of a user's tree. */
  static Map<String, String> caches(Site site) {
    Map<String, String> paths = new TreeMap<>();
    allCaches(site)
        .forEach(
            (variable, path) -> {
              if (!paths.containsValue(path)
                  && !holds(path, site.workDir())
                  && fileSystems(site).values().stream().noneMatch(tree -> holds(path, tree))) {
                paths.put(variable, path);
              }
            });
    return paths;
  }

  /** Returns the caches that may be emptied, if Berth made them. */
  static Map<String, String> disposableCaches(Site site) {
    Map<String, String> precious = allCaches(site);
    precious.keySet().removeIf(name -> name.contains("CACHE") || ALSO_DISPOSABLE.contains(name));
    Map<String, String> paths = caches(site);
    paths.values().removeIf(path -> precious.values().stream().anyMatch(kept -> holds(path, kept)));
    return paths;
  }

  private static Map<String, String> allCaches(Site site) {
    Map<String, String> paths = new TreeMap<>();
    site.profile()
        .settingsUnder("caches")
        .forEach((name, path) -> expanded(site, path).ifPresent(found -> paths.put(name, found)));
    return paths;
  }

  private static boolean holds(String folder, String path) {
    return (path + "/").startsWith(folder.endsWith("/") ? folder : folder + "/");
  }

  private static Optional<String> expanded(Site site, String path) {
    try {
      return Optional.of(site.expand(path));
    } catch (ClusterException noScratch) {
      return Optional.empty();
    }
  }
}
