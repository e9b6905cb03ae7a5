package dev.berth.env;

import dev.berth.spi.Layer;
import dev.berth.spi.LayerFormat;
import java.util.List;
import java.util.Map;

/** {@link Modules} in JSON. */
final class ModulesFormat implements LayerFormat {
  @Override
  public String kind() {
    return "modules";
  }

  @Override
  public Map<String, Object> write(Layer layer) {
    return ((Modules) layer).fields();
  }

  @Override
  public Layer read(Fields fields) {
    List<String> names = fields.texts("load");
    if (names.isEmpty()) {
      throw new IllegalArgumentException("Name at least one module in \"load\".");
    }
    Modules modules = Modules.load(names);
    for (String folder : fields.texts("use")) {
      modules = modules.use(folder);
    }
    return fields.flag("purged").orElse(false) ? modules.purged() : modules;
  }
}
