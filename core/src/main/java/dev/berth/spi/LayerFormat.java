package dev.berth.spi;

import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * How one kind of {@link Layer} goes to JSON and back. Writing gets it from {@link
 * Layer#jsonFormat()}. Reading finds it by its kind, among the providers of this interface that
 * {@link java.util.ServiceLoader} knows.
 */
public interface LayerFormat {
  /** Returns the value of the layer's {@code "kind"} field, such as {@code venv}. */
  String kind();

  /**
   * Returns the other fields of a layer that has this format. A value is a {@code String}, a {@code
   * Boolean}, {@link RecipeFiles}, or a {@code List}, {@code Map} or {@code Optional} of these. A
   * field that is empty is left out. Berth takes passwords and tokens out of URLs.
   */
  Map<String, Object> write(Layer layer);

  /**
   * Returns a layer equal to the one that was written, and does no I/O. People also write JSON by
   * hand, so check each value, before reading the next.
   *
   * @throws IllegalArgumentException for a bad value. Berth adds the name of the field read last.
   */
  Layer read(Fields fields);

  /**
   * A JSON object, for Berth to implement. A field that is left out reads as empty. One of the
   * wrong type is refused, and so is one that the format never asks for.
   */
  interface Fields {
    /** Returns a string. */
    Optional<String> text(String name);

    /** Returns a string that must be there. */
    String requiredText(String name);

    /** Returns {@code true} or {@code false}. */
    Optional<Boolean> flag(String name);

    /** Returns a list of strings. */
    List<String> texts(String name);

    /** Returns a list of objects. */
    List<Fields> objects(String name);

    /** Returns files with their content. */
    RecipeFiles files(String name);
  }
}
