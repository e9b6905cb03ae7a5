package dev.berth.internal.json;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.BooleanNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.fasterxml.jackson.databind.node.TextNode;
import dev.berth.Environment;
import dev.berth.spi.Layer;
import dev.berth.spi.LayerFormat;
import dev.berth.spi.RecipeFiles;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * An {@link Environment} as a JSON tree, {@code {"environment": [LAYER, ...]}}. A layer that lost a
 * URL's secret on the way can be read and shown, and refuses to be built or entered.
 */
public final class EnvironmentFormat {
  private static final String FIELD = "environment";

  private EnvironmentFormat() {}

  /** Writes an environment, or throws {@link IllegalStateException} if a layer has no format. */
  public static ObjectNode write(Environment environment) {
    ObjectNode json = JsonText.object();
    ArrayNode layers = json.putArray(FIELD);
    for (Environment each : environment.layers()) {
      Environment layer = each instanceof MaskedLayer masked ? masked.layer() : each;
      LayerFormat format =
          formatOf(layer)
              .orElseThrow(
                  () ->
                      new IllegalStateException(
                          "The environment %s cannot go to JSON. Have that class implement Layer.jsonFormat(), or set the environment after fromJson."
                              .formatted(layer.getClass().getName())));
      fill(layers.addObject().put("kind", format.kind()), format.write((Layer) layer));
    }
    return json;
  }

  private static Optional<LayerFormat> formatOf(Environment environment) {
    return environment instanceof Layer layer ? layer.jsonFormat() : Optional.empty();
  }

  private static ObjectNode fill(ObjectNode json, Map<?, ?> fields) {
    fields.forEach(
        (name, value) -> {
          Optional<?> present = value instanceof Optional<?> maybe ? maybe : Optional.of(value);
          present
              .map(EnvironmentFormat::tree)
              .filter(node -> node.isValueNode() || !node.isEmpty())
              .ifPresent(node -> json.set(name.toString(), node));
        });
    return json;
  }

  private static JsonNode tree(Object value) {
    if (value instanceof String text) {
      return TextNode.valueOf(UrlSecrets.mask(text));
    }
    if (value instanceof Boolean flag) {
      return BooleanNode.valueOf(flag);
    }
    ObjectNode json = JsonText.object();
    if (value instanceof List<?> items) {
      return json.arrayNode().addAll(items.stream().map(EnvironmentFormat::tree).toList());
    }
    if (value instanceof Map<?, ?> fields) {
      return fill(json, fields);
    }
    if (value instanceof RecipeFiles files) {
      files
          .names()
          .forEach(name -> json.set(name, ByteContent.write(UrlSecrets.mask(files.content(name)))));
      return json;
    }
    throw new IllegalStateException(
        "LayerFormat.write gave a %s. Give a String, Boolean, List, Map or RecipeFiles."
            .formatted(value.getClass().getName()));
  }

  /** Reads what {@link #write} wrote, or throws an {@link IllegalArgumentException}. */
  public static Environment read(ObjectNode json) {
    return JsonFields.read(
        json, fields -> read(fields).orElseThrow(() -> fields.missing(FIELD, "List its layers.")));
  }

  static Optional<Environment> read(JsonFields fields) {
    return fields.oneOrMore(FIELD).stream().map(EnvironmentFormat::layer).reduce(Environment::then);
  }

  private static Environment layer(JsonFields fields) {
    Layer layer = LayerFormats.named(fields.requiredText("kind")).read(fields);
    return isMasked(fields.tree()) ? new MaskedLayer(layer) : layer;
  }

  private static boolean isMasked(JsonNode json) {
    // A local package's metadata only names the build: pip reads the snapshot's own.
    Stream<JsonNode> parts =
        json.isObject()
            ? json.propertyStream()
                .filter(field -> !field.getKey().matches("local/\\d+/.*"))
                .map(Map.Entry::getValue)
            : json.valueStream();
    if (parts.anyMatch(EnvironmentFormat::isMasked)) {
      return true;
    }
    return json.isTextual() && UrlSecrets.isMasked(json.textValue());
  }
}
