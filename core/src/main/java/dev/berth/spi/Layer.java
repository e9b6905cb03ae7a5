package dev.berth.spi;

import dev.berth.Environment;
import java.util.List;
import java.util.Optional;

/**
 * One kind of {@link Environment}, such as a venv or a container. A layer only describes itself:
 * Berth copies its files, builds it once and enters it. Implementations are immutable, with {@code
 * equals}, {@code hashCode} and a short {@code toString}.
 */
public interface Layer extends Environment {
  /**
   * Says how to build and enter this layer. It does no I/O, since previews call it too.
   *
   * @param outer the layers around this one, outermost first
   */
  Recipe recipe(Site site, List<Layer> outer);

  /** Tells whether the layers inside this one see another file system than the site's. */
  default boolean isContainer() {
    return false;
  }

  /**
   * Returns how this layer goes to JSON and back. By default it does not, and {@code toJson()}
   * refuses a command that runs in it.
   */
  default Optional<LayerFormat> jsonFormat() {
    return Optional.empty();
  }
}
