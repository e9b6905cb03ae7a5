package dev.berth.env;

import dev.berth.spi.Recipe;
import dev.berth.spi.RecipeFiles;
import dev.berth.spi.Script;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Gathers the project folders that an environment installs. The recipe knows them by number and by
 * the files that describe them, so its name depends on neither their code nor their place.
 */
final class LocalPackages {
  private static final List<String> METADATA = List.of("pyproject.toml", "setup.py", "setup.cfg");
  private static final String IMPORTER = script("local-import.py");
  private static final String INSTALLER =
      Stream.of("local-copy.py", "local-redirect.py", "local-watch.py", "local-install.py")
          .map(LocalPackages::script)
          .collect(Collectors.joining("\n"));

  private final List<Path> folders = new ArrayList<>();
  private final StringBuilder list = new StringBuilder();

  static boolean isMetadata(Path file) {
    return METADATA.contains(String.valueOf(file.getFileName()));
  }

  static boolean isProject(Path folder) {
    return METADATA.stream().map(folder::resolve).anyMatch(Files::isRegularFile);
  }

  /** Gives a recipe's script the Python programs that install these folders, if there are any. */
  static Recipe withInstaller(Recipe recipe, List<Path> folders) {
    return folders.isEmpty()
        ? recipe
        : recipe.setting("local_installer", INSTALLER).setting("local_importer", IMPORTER);
  }

  /**
   * Adds a folder, and returns the comment that takes the place of its line.
   *
   * @param extras names with commas between them
   * @param rest the line's marker, from its semicolon on, and its options
   */
  String add(Path folder, String extras, String rest) {
    Path whole = folder.toAbsolutePath().normalize();
    if (!folders.contains(whole)) {
      folders.add(whole);
    }
    int number = folders.indexOf(whole) + 1;
    list.append(number + "\t" + extras.replaceAll("\\s", "") + "\t" + rest.strip() + "\n");
    return "# local package " + number;
  }

  boolean isEmpty() {
    return folders.isEmpty();
  }

  RequirementFiles addTo(RecipeFiles files) {
    RecipeFiles all = folders.isEmpty() ? files : files.plus("local/packages", list.toString());
    for (int i = 0; i < folders.size(); i++) {
      for (String name : METADATA) {
        Path file = folders.get(i).resolve(name);
        if (Files.isRegularFile(file)) {
          all = all.plus("local/" + (i + 1) + "/" + name, RecipeFiles.readText(file));
        }
      }
    }
    return new RequirementFiles(all, List.copyOf(folders));
  }

  private static String script(String name) {
    return Script.read(LocalPackages.class.getResourceAsStream(name)).text();
  }
}
