package dev.berth.env;

import dev.berth.spi.Layer;
import dev.berth.spi.LayerFormat;
import dev.berth.spi.RecipeFiles;
import java.util.LinkedHashMap;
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
    if (conda.existing().isEmpty()) {
      fields.put("label", conda.label().replaceFirst("^from ", ""));
      fields.put("files", conda.files());
    } else {
      fields.put("named", conda.existing());
    }
    if (conda.installs()) {
      fields.put("installIfMissing", true);
    }
    return fields;
  }

  @Override
  public Layer read(Fields fields) {
    Optional<Conda> named = fields.text("named").map(Conda::named);
    RecipeFiles files = fields.files("files");
    if (named.isPresent() ? !files.names().isEmpty() : !files.names().contains(FIRST_FILE)) {
      throw new IllegalArgumentException(
          "Give a conda environment either \"named\", or \"files\" with an \"environment.yml\".");
    }
    String label = fields.text("label").orElse(FIRST_FILE);
    Conda conda = named.orElseGet(() -> Conda.fromFiles("from " + label, files));
    return fields.flag("installIfMissing").orElse(false) ? conda.installIfMissing() : conda;
  }
}
