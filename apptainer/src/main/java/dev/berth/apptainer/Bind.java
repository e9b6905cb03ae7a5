package dev.berth.apptainer;

import dev.berth.spi.Site;
import java.util.List;

/** A path of the cluster, and where a container sees it. */
record Bind(String path, String inside, boolean readOnly) {
  static Bind of(String path, String inside, boolean readOnly) {
    Apptainer.checked("A bound path", path);
    return new Bind(path, inside.equals(path) ? path : absolute(inside), readOnly);
  }

  /** Reads {@code path[:inside[:ro]]}, as in a profile. */
  static Bind parse(String text) {
    String[] parts = text.split(":", -1);
    if (parts.length > 3 || (parts.length == 3 && !parts[2].matches("r[ow]"))) {
      throw new IllegalArgumentException(
          "Profile key \"apptainer.binds\" takes path[:inside[:ro]], not \"" + text + "\".");
    }
    return of(parts[0], parts[Math.min(1, parts.length - 1)], text.endsWith(":ro"));
  }

  static String absolute(String inside) {
    if (!Apptainer.checked("A path in the container", inside).startsWith("/")) {
      throw new IllegalArgumentException(
          "A path in the container must start with /, and \"" + inside + "\" does not.");
    }
    return inside;
  }

  /** Returns the three arguments of the script's {@code berth_bind}. */
  List<String> words(Site site) {
    return List.of(site.expand(path), site.expand(inside), readOnly ? "ro" : "");
  }
}
