package dev.berth.internal.profile;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonLocation;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.core.json.JsonReadFeature;
import dev.berth.ClusterException;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * A JSON value as people type it, which remembers its line for messages.
 *
 * @param text a string, number or flag as it is spelt in the file
 */
record JsonTree(
    String source,
    int line,
    Kind kind,
    String text,
    List<JsonTree> items,
    Map<String, JsonTree> members) {

  enum Kind {
    OBJECT,
    ARRAY,
    SCALAR,
    NULL
  }

  private static final JsonFactory LENIENT =
      JsonFactory.builder()
          .enable(JsonReadFeature.ALLOW_JAVA_COMMENTS)
          .enable(JsonReadFeature.ALLOW_YAML_COMMENTS)
          .enable(JsonReadFeature.ALLOW_TRAILING_COMMA)
          .enable(JsonReadFeature.ALLOW_SINGLE_QUOTES)
          .enable(JsonReadFeature.ALLOW_UNQUOTED_FIELD_NAMES)
          .disable(JsonFactory.Feature.CANONICALIZE_FIELD_NAMES)
          .build();

  /** Text with nothing but comments is an empty object. */
  static JsonTree parse(String source, String json) {
    try (JsonParser parser = LENIENT.createParser(json)) {
      if (parser.nextToken() == null) {
        return new JsonTree(source, 1, Kind.OBJECT, "", List.of(), Map.of());
      }
      JsonTree root = read(source, line(parser), parser);
      if (parser.nextToken() != null) {
        throw error(source, line(parser), "There is text after the closing bracket. Remove it.");
      }
      return root;
    } catch (JsonProcessingException bad) {
      JsonLocation where = bad.getLocation();
      throw error(source, where == null ? 1 : where.getLineNr(), explain(bad));
    } catch (IOException impossible) {
      throw new UncheckedIOException(impossible);
    }
  }

  ClusterException error(String message) {
    return error(source, line, message);
  }

  private static ClusterException error(String source, int line, String message) {
    return new ClusterException(source + ", line " + line + ": " + message);
  }

  private static JsonTree read(String source, int line, JsonParser parser) throws IOException {
    List<JsonTree> items = new ArrayList<>();
    Map<String, JsonTree> members = new LinkedHashMap<>();
    Kind kind = kindOf(parser.currentToken());
    String text = kind == Kind.SCALAR ? parser.getText() : "";
    while (kind == Kind.ARRAY && parser.nextToken() != JsonToken.END_ARRAY) {
      items.add(read(source, line(parser), parser));
    }
    while (kind == Kind.OBJECT && parser.nextToken() != JsonToken.END_OBJECT) {
      String name = parser.currentName();
      int nameLine = line(parser);
      parser.nextToken();
      JsonTree earlier = members.put(name, read(source, nameLine, parser));
      if (earlier != null) {
        throw error(source, nameLine, twice(name, earlier));
      }
    }
    return new JsonTree(source, line, kind, text, items, members);
  }

  static String twice(String name, JsonTree earlier) {
    return "\"" + name + "\" is already set on line " + earlier.line() + ". Remove one.";
  }

  private static Kind kindOf(JsonToken token) {
    return switch (token) {
      case START_OBJECT -> Kind.OBJECT;
      case START_ARRAY -> Kind.ARRAY;
      case VALUE_NULL -> Kind.NULL;
      default -> Kind.SCALAR;
    };
  }

  private static int line(JsonParser parser) {
    return parser.currentTokenLocation().getLineNr();
  }

  private static String explain(JsonProcessingException bad) {
    String words = String.valueOf(bad.getOriginalMessage());
    if (words.contains("character escape")) {
      return "A backslash must be doubled in JSON. Write a Windows path as \"C:/Users/me\".";
    }
    if (words.contains("end-of-input")) {
      return "The file ends too early. A closing bracket or quote is missing.";
    }
    if (words.matches("(?s).*[\u2018\u2019\u201c\u201d].*")) {
      return "There is a curly quote, as word processors type it. Use a straight one: \".";
    }
    if (words.startsWith("Unrecognized token")) {
      return "Text must be in quotes, and this is not JSON without them.";
    }
    return "This is not JSON. " + words.replaceAll("\\s*\\([^(]*\\[Source.*", "") + ".";
  }
}
