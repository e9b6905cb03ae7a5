package dev.berth.internal.json;

import dev.berth.env.Conda;
import dev.berth.env.Modules;
import dev.berth.env.Venv;
import dev.berth.spi.Layer;
import dev.berth.spi.LayerFormat;
import java.util.List;
import java.util.ServiceLoader;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;

/** The kinds of layer that this program can read. A kind is only ever compared, never loaded. */
final class LayerFormats {
  // These are no services, so they work in a shaded jar that did not merge META-INF/services.
  private static final List<LayerFormat> BUILT_IN =
      Stream.<Layer>of(Modules.load("any"), Venv.of(), Conda.named("any"))
          .map(layer -> layer.jsonFormat().orElseThrow())
          .toList();

  private LayerFormats() {}

  static LayerFormat named(String kind) {
    Set<String> known = new TreeSet<>();
    // Berth's own loader may not be the thread's, as in JShell or an application server.
    for (Iterable<LayerFormat> formats :
        List.of(
            BUILT_IN,
            ServiceLoader.load(LayerFormat.class),
            ServiceLoader.load(LayerFormat.class, LayerFormat.class.getClassLoader()))) {
      for (LayerFormat format : formats) {
        if (format.kind().equals(kind)) {
          return format;
        }
        known.add(format.kind());
      }
    }
    throw new IllegalArgumentException(
        kind.equals("apptainer")
            ? "The module for \"apptainer\" is missing. Add dev.berth:berth-apptainer to the program's dependencies; a shaded jar must merge META-INF/services."
            : "There is no kind of environment \"%s\". Name one of %s, or provide a dev.berth.spi.LayerFormat for it as a service."
                .formatted(kind, known));
  }
}
