package dev.berth.env;

import dev.berth.internal.text.FolderNames;
import dev.berth.spi.LayerFormat.Fields;
import dev.berth.spi.RecipeFiles;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;

/** The JSON fields of a venv or conda environment that was read from a file. */
final class RequirementFields {
  private RequirementFields() {}

  static void write(
      Map<String, Object> fields, String label, RecipeFiles files, List<Path> folders) {
    if (!files.names().isEmpty()) {
      fields.put("label", label.replaceFirst("^from ", ""));
      fields.put("files", files);
      fields.put("localFolders", folders.stream().map(FolderNames::write).toList());
    }
  }

  static RequirementFiles read(Fields fields) {
    RecipeFiles files = fields.files("files");
    List<Path> folders = fields.texts("localFolders").stream().map(FolderNames::read).toList();
    // With a folder too few, the environment would be built without that package.
    long described =
        files.names().stream()
            .filter(name -> name.matches("local/\\d+/.*"))
            .map(name -> name.substring(0, name.indexOf('/', "local/".length())))
            .distinct()
            .count();
    if (described != folders.size()) {
      throw new IllegalArgumentException(
          "The files describe %s local packages, and \"localFolders\" lists %s. Keep both as toJson() wrote them."
              .formatted(described, folders.size()));
    }
    return new RequirementFiles(files, folders);
  }

  static String label(Fields fields, String firstFile) {
    return "from " + fields.text("label").orElse(firstFile);
  }
}
