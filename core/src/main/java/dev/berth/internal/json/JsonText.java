package dev.berth.internal.json;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonLocation;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.StreamReadConstraints;
import com.fasterxml.jackson.core.StreamReadFeature;
import com.fasterxml.jackson.core.util.DefaultIndenter;
import com.fasterxml.jackson.core.util.DefaultPrettyPrinter;
import com.fasterxml.jackson.core.util.Separators;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.ObjectWriter;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.IOException;
import java.io.UncheckedIOException;
import org.jspecify.annotations.Nullable;

/** Turns a tree into text with a format version, and back. */
public final class JsonText {
  private static final int FORMAT = 1;

  // Jackson's own limits are below what a command's input and an option's key may hold.
  private static final ObjectMapper MAPPER =
      new ObjectMapper(
          JsonFactory.builder()
              .enable(StreamReadFeature.STRICT_DUPLICATE_DETECTION)
              .streamReadConstraints(
                  StreamReadConstraints.builder()
                      .maxStringLength(Integer.MAX_VALUE)
                      .maxNameLength(Integer.MAX_VALUE)
                      .build())
              .build());

  // The default indenter ends lines as the client's system does.
  private static final ObjectWriter WRITER =
      MAPPER.writer(
          new DefaultPrettyPrinter(
                  Separators.createDefaultInstance()
                      .withObjectFieldValueSpacing(Separators.Spacing.AFTER))
              .withObjectIndenter(new DefaultIndenter("  ", "\n")));

  private JsonText() {}

  static ObjectNode object() {
    return JsonNodeFactory.instance.objectNode();
  }

  /** Returns the text of these fields, with the format version first. */
  public static String write(ObjectNode fields) {
    try {
      return WRITER.writeValueAsString(object().put("format", FORMAT).setAll(fields));
    } catch (JsonProcessingException e) {
      throw new AssertionError("A tree of plain values is always writable", e);
    }
  }

  /**
   * Returns the fields of a text, without the format version.
   *
   * @throws IllegalArgumentException if it is not one JSON object, or has a newer format
   */
  public static ObjectNode read(String text) {
    if (!(parse(text.replaceFirst("^\uFEFF+", "")) instanceof ObjectNode fields)) {
      throw new IllegalArgumentException(
          "The JSON must be one object, from { to }. Give the text that toJson() returned.");
    }
    JsonNode format = fields.remove("format");
    if (format == null) {
      return fields;
    }
    if (!format.isIntegralNumber() || format.bigIntegerValue().signum() < 1) {
      throw new IllegalArgumentException(
          "JSON field \"format\" must be a version number. Write \"format\": " + FORMAT + ".");
    }
    if (!format.canConvertToInt() || format.intValue() > FORMAT) {
      throw new IllegalArgumentException(
          "JSON field \"format\" is %s, and this release of Berth reads up to format %s. Upgrade Berth."
              .formatted(format, FORMAT));
    }
    return fields;
  }

  private static @Nullable JsonNode parse(String text) {
    try (JsonParser parser = MAPPER.createParser(text)) {
      JsonNode tree;
      try {
        tree = MAPPER.readTree(parser);
      } catch (JsonProcessingException e) {
        throw malformed(parser, e);
      }
      if (tree != null
          && tree.isObject()
          && !text.substring((int) parser.currentLocation().getCharOffset()).isBlank()) {
        throw new IllegalArgumentException(
            "The JSON has more text after its closing } at %s. Remove that text."
                .formatted(place(parser.currentTokenLocation())));
      }
      return tree;
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  // Jackson's message may quote a secret that was typed in, so neither it nor the cause is kept.
  private static IllegalArgumentException malformed(JsonParser parser, JsonProcessingException e) {
    String path =
        parser
            .getParsingContext()
            .pathAsPointer()
            .toString()
            .replaceAll("/(\\d+)(?=/|$)", "[$1]")
            .replaceFirst("^/", "")
            .replace('/', '.')
            .replace("~1", "/")
            .replace("~0", "~");
    String place = place(parser.currentLocation());
    if (String.valueOf(e.getOriginalMessage()).startsWith("Duplicate ")) {
      return new IllegalArgumentException(
          "JSON field \"%s\" is given again at %s. Keep one of them.".formatted(path, place));
    }
    return new IllegalArgumentException(
        "The text is not JSON at %s%s. Check its commas, brackets and double quotes; write \\ as \\\\ and a line break as \\n; and remove any comment."
            .formatted(place, path.isEmpty() ? "" : ", near field \"" + path + "\""));
  }

  private static String place(JsonLocation location) {
    return "line " + location.getLineNr() + ", column " + location.getColumnNr();
  }
}
