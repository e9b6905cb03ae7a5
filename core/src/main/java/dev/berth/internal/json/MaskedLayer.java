package dev.berth.internal.json;

import dev.berth.RefusedException;
import dev.berth.spi.Layer;
import dev.berth.spi.LayerFormat;
import dev.berth.spi.Recipe;
import dev.berth.spi.Site;
import java.util.List;
import java.util.Optional;

/** A layer from JSON that has {@code (secret)} in a URL, and so must never be built or entered. */
record MaskedLayer(Layer layer) implements Layer {
  @Override
  public Recipe recipe(Site site, List<Layer> outer) {
    throw new RefusedException(
        "The %s was read from JSON, which has (secret) in place of a URL's password or token. Set the environment again with command.in(...)."
            .formatted(layer));
  }

  @Override
  public boolean isContainer() {
    return layer.isContainer();
  }

  @Override
  public Optional<LayerFormat> jsonFormat() {
    return layer.jsonFormat();
  }

  @Override
  public String toString() {
    return layer.toString();
  }
}
