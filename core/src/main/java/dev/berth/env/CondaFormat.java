package dev.berth.env;

import dev.berth.spi.Layer;
import dev.berth.spi.LayerFormat;
import dev.berth.spi.RecipeFiles;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** A {@link Conda} environment in JSON. */
final class CondaFormat implements LayerFormat {
  private static final String FIRST_FILE = "environment.yml";

  record State(String label, String existing, RecipeFiles files, boolean installs) {}

  @Override
  public String kind() {
    return "conda";
  }

  @Override
  public Map<String, Object> write(Layer layer) {
    State conda = ((Conda) layer).state();
    Map<String, Object> fields = new LinkedHashMap<>();
    fields.put("named", Optional.of(conda.existing()).filter(name -> !name.isEmpty()));
    RequirementFields.write(fields, conda.label(), conda.files(), ((Conda) layer).localFolders());
    if (conda.installs()) {
      fields.put("installIfMissing", true);
    }
    return fields;
  }

  @Override
  public Layer read(Fields fields) {
    Optional<Conda> named = fields.text("named").map(Conda::named);
    RequirementFiles read = RequirementFields.read(fields);
    List<String> names = read.files().names();
    if (named.isPresent() ? !names.isEmpty() : !names.contains(FIRST_FILE)) {
      throw new IllegalArgumentException(
          "Give a conda environment either \"named\", or \"files\" with an \"environment.yml\".");
    }
    String label = RequirementFields.label(fields, FIRST_FILE);
    Conda conda = named.orElseGet(() -> Conda.fromFiles(label, read));
    return fields.flag("installIfMissing").orElse(false) ? conda.installIfMissing() : conda;
  }
}
