package dev.berth.apptainer;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.berth.spi.Layer;
import dev.berth.spi.LayerFormat;
import dev.berth.spi.RecipeFiles;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;

/** An {@link Apptainer} in JSON. A service must be public, and nesting keeps it out of the API. */
final class ApptainerJson {
  private ApptainerJson() {}

  /** The service. */
  public static final class Format implements LayerFormat {
    @Override
    public String kind() {
      return "apptainer";
    }

    @Override
    public Map<String, Object> write(Layer layer) {
      return fieldsOf((Apptainer) layer);
    }

    @Override
    public Layer read(Fields fields) {
      return withSettings(image(fields), fields);
    }
  }

  private static Map<String, Object> fieldsOf(Apptainer container) {
    ImageSource source = container.source();
    Apptainer.Settings settings = container.settings();
    Map<String, Object> fields = new LinkedHashMap<>();
    fields.put(source.isDefinedHere() ? "label" : "image", source.name());
    fields.put("files", source.files());
    fields.put("sandbox", ifTrue(settings.sandbox));
    fields.put("binds", settings.binds.stream().map(ApptainerJson::fieldsOf).toList());
    fields.put("home", settings.home);
    fields.put("contained", ifTrue(settings.contained));
    fields.put("workingDirectory", settings.directory);
    fields.put("unpacked", settings.unpacked);
    fields.put("options", settings.options);
    fields.put("buildOptions", settings.buildOptions);
    return fields;
  }

  private static Map<String, Object> fieldsOf(Bind bind) {
    Map<String, Object> fields = new LinkedHashMap<>();
    fields.put("path", bind.path());
    fields.put("inside", bind.inside());
    fields.put("readOnly", ifTrue(bind.readOnly()));
    return fields;
  }

  private static Optional<Boolean> ifTrue(boolean flag) {
    return flag ? Optional.of(true) : Optional.empty();
  }

  private static Apptainer image(LayerFormat.Fields fields) {
    Optional<Apptainer> image = fields.text("image").map(Apptainer::image);
    RecipeFiles files = fields.files("files");
    if (image.isPresent()
        ? !files.names().isEmpty()
        : !files.names().contains(DefinitionFile.NAME)) {
      throw new IllegalArgumentException(
          "Give a container either \"image\", or \"files\" with an \"image.def\".");
    }
    if (image.isPresent()) {
      return image.get();
    }
    DefinitionFile.checkHeader(
        DefinitionFile.NAME, new String(files.content(DefinitionFile.NAME), UTF_8));
    return Apptainer.from(new ImageSource(fields.text("label").orElse(DefinitionFile.NAME), files));
  }

  private static Apptainer withSettings(Apptainer image, LayerFormat.Fields fields) {
    Apptainer next = fields.flag("sandbox").orElse(false) ? image.sandbox() : image;
    for (LayerFormat.Fields bind : fields.objects("binds")) {
      boolean readOnly = bind.flag("readOnly").orElse(false);
      String path = Apptainer.checked("A bound path", bind.requiredText("path"));
      String inside = bind.text("inside").orElse(path);
      next = readOnly ? next.bindReadOnly(path, inside) : next.bind(path, inside);
    }
    next = fields.text("home").map(next::home).orElse(next);
    next = fields.flag("contained").orElse(false) ? next.contained() : next;
    next = fields.text("workingDirectory").map(next::workingDirectory).orElse(next);
    next = fields.flag("unpacked").map(next::unpacked).orElse(next);
    next = next.options(fields.texts("options").toArray(String[]::new));
    return next.buildOptions(fields.texts("buildOptions").toArray(String[]::new));
  }
}
