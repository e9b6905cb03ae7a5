package dev.berth.apptainer;

import dev.berth.spi.RecipeFiles;
import dev.berth.spi.Site;
import java.nio.file.Path;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Where an image comes from.
 *
 * @param name a URI, a path on the cluster, or the name of a definition file that is in {@code
 *     files}
 */
record ImageSource(String name, RecipeFiles files) {
  private static final Pattern URI = Pattern.compile("[a-z][a-z0-9+.-]*://.+|docker-daemon:.+");
  private static final Pattern ARCHIVE =
      Pattern.compile("((?:docker-archive|oci-archive|oci):)(?://)?(.+)");

  static ImageSource named(String name) {
    return new ImageSource(name.strip(), RecipeFiles.none());
  }

  static ImageSource definedBy(Path file) {
    return new ImageSource(String.valueOf(file.getFileName()), DefinitionFile.gather(file));
  }

  boolean needsBuilding() {
    return isDefinedHere()
        || name.endsWith(".def")
        || URI.matcher(name).matches()
        || ARCHIVE.matcher(name).matches();
  }

  /** Returns the word that Apptainer takes for it. */
  String on(Site site) {
    if (isDefinedHere()) {
      return DefinitionFile.NAME;
    }
    Matcher archive = ARCHIVE.matcher(name);
    if (archive.matches()) {
      return archive.group(1) + site.expand(archive.group(2));
    }
    return URI.matcher(name).matches() ? name : site.expand(name);
  }

  boolean isDefinedHere() {
    return !files.names().isEmpty();
  }
}
