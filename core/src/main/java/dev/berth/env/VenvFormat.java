package dev.berth.env;

import dev.berth.spi.Layer;
import dev.berth.spi.LayerFormat;
import dev.berth.spi.RecipeFiles;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/** A {@link Venv} in JSON. */
final class VenvFormat implements LayerFormat {
  private static final String FIRST_FILE = "requirements.txt";

  record State(
      String label,
      List<String> packages,
      RecipeFiles files,
      Optional<String> existing,
      Optional<String> python,
      List<String> pipOptions,
      Optional<Boolean> system) {}

  @Override
  public String kind() {
    return "venv";
  }

  @Override
  public Map<String, Object> write(Layer layer) {
    State venv = ((Venv) layer).state();
    Map<String, Object> fields = new LinkedHashMap<>();
    fields.put("existing", venv.existing());
    fields.put("packages", venv.packages());
    RequirementFields.write(fields, venv.label(), venv.files(), ((Venv) layer).localFolders());
    fields.put("python", venv.python());
    fields.put("pipOptions", venv.pipOptions());
    fields.put("systemSitePackages", venv.system());
    return fields;
  }

  @Override
  public Layer read(Fields fields) {
    Venv venv = content(fields);
    venv = fields.text("python").map(venv::python).orElse(venv);
    List<String> options = fields.texts("pipOptions");
    venv = options.isEmpty() ? venv : venv.pipOptions(options.toArray(String[]::new));
    return fields.flag("systemSitePackages").map(venv::systemSitePackages).orElse(venv);
  }

  private static Venv content(Fields fields) {
    Optional<Venv> existing = fields.text("existing").map(Venv::existing);
    List<String> packages = fields.texts("packages");
    Venv listed = Venv.of(packages.toArray(String[]::new));
    RequirementFiles read = RequirementFields.read(fields);
    boolean hasFiles = !read.files().names().isEmpty();
    if (Stream.of(existing.isPresent(), !packages.isEmpty(), hasFiles).filter(is -> is).count()
        > 1) {
      throw new IllegalArgumentException(
          "A venv has one of \"existing\", \"packages\" and \"files\". Keep one of them.");
    }
    if (hasFiles && read.folders().isEmpty() && !read.files().names().contains(FIRST_FILE)) {
      throw new IllegalArgumentException("A venv's \"files\" need a \"requirements.txt\". Add it.");
    }
    String label = RequirementFields.label(fields, FIRST_FILE);
    return hasFiles ? Venv.fromFiles(label, read) : existing.orElse(listed);
  }
}
