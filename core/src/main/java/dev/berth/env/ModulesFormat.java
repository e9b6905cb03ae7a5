package dev.berth.env;

import dev.berth.spi.Layer;
import dev.berth.spi.LayerFormat;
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
    Modules modules = Modules.load(fields.texts("load"));
    for (String folder : fields.texts("use")) {
      modules = modules.use(folder);
    }
    return fields.flag("purged").orElse(false) ? modules.purged() : modules;
  }
}
