package dev.berth.internal.json;

import com.fasterxml.jackson.databind.JsonNode;
import dev.berth.internal.text.Quantities;
import dev.berth.internal.text.Words;
import dev.berth.spi.LayerFormat;
import dev.berth.spi.RecipeFiles;
import java.time.Duration;
import java.time.format.DateTimeParseException;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.function.Predicate;

/**
 * A JSON object that is being read. It checks types, refuses fields that nobody asked for, and puts
 * the name of the field read last before an error from a fluent method.
 */
final class JsonFields implements LayerFormat.Fields {
  private static final int MOST_FILES = 10_000;

  private final JsonNode json;
  private final String path;
  private final Reading reading;
  private final Set<String> asked = new LinkedHashSet<>();

  /** What the objects of one tree share. */
  private static final class Reading {
    final List<JsonFields> objects = new ArrayList<>();
    String lastField = "";
  }

  /** An error that names its field already. */
  private static final class BadField extends IllegalArgumentException {
    private static final long serialVersionUID = 1;

    BadField(String field, String problem) {
      super("JSON field \"" + field + "\" " + problem);
    }
  }

  private JsonFields(JsonNode json, String path, Reading reading) {
    this.json = json;
    this.path = path;
    this.reading = reading;
    reading.objects.add(this);
  }

  static <T> T read(JsonNode json, Function<JsonFields, T> reader) {
    Reading reading = new Reading();
    try {
      T value = reader.apply(new JsonFields(json, "", reading));
      reading.objects.forEach(JsonFields::refuseUnknown);
      return value;
    } catch (BadField e) {
      throw new IllegalArgumentException(e.getMessage());
    } catch (ArithmeticException e) {
      throw new IllegalArgumentException(
          "JSON field \"" + reading.lastField + "\" is too large. Give a smaller value.", e);
    } catch (IllegalArgumentException e) {
      // The cause is left out, since its message may show a URL's secret.
      throw new IllegalArgumentException(
          "JSON field \"%s\": %s"
              .formatted(
                  reading.lastField, Words.withoutUrlSecrets(String.valueOf(e.getMessage()))));
    }
  }

  private void refuseUnknown() {
    for (String name : names()) {
      if (!asked.contains(name)) {
        throw bad(
            name,
            "is unknown.%s The fields here are %s."
                .formatted(
                    Words.nearest(name, asked).map(" Did you mean \"%s\"?"::formatted).orElse(""),
                    String.join(", ", asked)));
      }
    }
  }

  IllegalArgumentException bad(String name, String problem) {
    return new BadField(pathOf(name), problem);
  }

  /** Returns the error for a field that must be there. A misspelt one shows in the list. */
  IllegalArgumentException missing(String name, String mend) {
    List<String> others = names().stream().filter(each -> !asked.contains(each)).toList();
    return bad(
        name,
        "is missing. "
            + mend
            + (others.isEmpty() ? "" : " The fields beside it are " + others + "."));
  }

  List<String> names() {
    List<String> names = new ArrayList<>();
    json.fieldNames().forEachRemaining(names::add);
    return names;
  }

  /** Returns the value itself if the field is left out, or else what the setter makes of it. */
  <T> T set(T value, String name, BiFunction<T, String, T> setter) {
    return text(name).map(text -> setter.apply(value, text)).orElse(value);
  }

  /** Calls the setter with each name and string of an object. */
  <T> T setEach(T value, String name, EntrySetter<T> setter) {
    JsonFields entries = objectOrEmpty(name);
    T result = value;
    for (String key : entries.names()) {
      result = setter.set(result, key, entries.requiredText(key));
    }
    return result;
  }

  interface EntrySetter<T> {
    T set(T value, String key, String text);
  }

  @Override
  public Optional<String> text(String name) {
    return get(name, JsonNode::isTextual, "a string in double quotes").map(JsonNode::textValue);
  }

  @Override
  public String requiredText(String name) {
    return text(name).orElseThrow(() -> missing(name, "Give it a string."));
  }

  @Override
  public Optional<Boolean> flag(String name) {
    return get(name, JsonNode::isBoolean, "true or false").map(JsonNode::booleanValue);
  }

  Optional<Integer> count(String name) {
    return get(
            name,
            node -> node.canConvertToExactIntegral() && node.canConvertToInt(),
            "a whole number up to 2147483647, with no quotes")
        .map(JsonNode::intValue);
  }

  /** Returns a string that has a unit, which a bare number would lack. */
  Optional<String> amount(String name, String example) {
    return get(name, JsonNode::isTextual, "a string with a unit, such as \"" + example + "\"")
        .map(JsonNode::textValue);
  }

  Optional<Duration> duration(String name) {
    return amount(name, "2h").map(String::strip).map(JsonFields::parseDuration);
  }

  private static Duration parseDuration(String text) {
    if (!text.regionMatches(true, 0, "P", 0, 1)) {
      return Quantities.duration(text);
    }
    try {
      return Duration.parse(text);
    } catch (DateTimeParseException e) {
      throw new IllegalArgumentException(
          "\"" + text + "\" is not a length of time. Write it like \"PT1H30M\" or \"1h30m\".", e);
    }
  }

  @Override
  public List<String> texts(String name) {
    return items(name, JsonNode::isTextual, "strings in double quotes").stream()
        .map(JsonNode::textValue)
        .toList();
  }

  Optional<JsonFields> object(String name) {
    return get(name, JsonNode::isObject, "an object in { }")
        .map(node -> new JsonFields(node, pathOf(name), reading));
  }

  JsonFields objectOrEmpty(String name) {
    return object(name).orElseGet(() -> new JsonFields(JsonText.object(), pathOf(name), reading));
  }

  @Override
  public List<LayerFormat.Fields> objects(String name) {
    return List.copyOf(oneOrMore(name));
  }

  /** Returns a list of objects, where one alone needs no brackets. */
  List<JsonFields> oneOrMore(String name) {
    if (json.path(name).isObject()) {
      return object(name).stream().toList();
    }
    List<JsonFields> objects = new ArrayList<>();
    for (JsonNode item : items(name, JsonNode::isObject, "objects in { }")) {
      objects.add(new JsonFields(item, pathOf(name) + "[" + objects.size() + "]", reading));
    }
    return objects;
  }

  Optional<byte[]> bytes(String name) {
    return json.path(name).isObject()
        ? object(name).map(ByteContent::decode)
        : get(name, JsonNode::isTextual, "a string, or {\"base64\": \"...\"}")
            .map(node -> ByteContent.encode(node.textValue()));
  }

  @Override
  public RecipeFiles files(String name) {
    JsonFields contents = objectOrEmpty(name);
    if (contents.json.size() > MOST_FILES) {
      throw bad(name, "has more than 10,000 files, which is the most. Name fewer.");
    }
    RecipeFiles files = RecipeFiles.none();
    for (String file : contents.names()) {
      files =
          files.plus(
              file,
              contents.bytes(file).orElseThrow(() -> contents.bad(file, "needs the file's text.")));
    }
    markRead(name);
    return files;
  }

  boolean has(String name) {
    return json.hasNonNull(name);
  }

  JsonNode tree() {
    return json;
  }

  private List<JsonNode> items(String name, Predicate<JsonNode> type, String what) {
    List<JsonNode> items = new ArrayList<>();
    String expected = "a list in [ ] of " + what;
    get(name, JsonNode::isArray, expected).ifPresent(array -> array.forEach(items::add));
    if (!items.stream().allMatch(type)) {
      throw bad(name, "must be " + expected + ".");
    }
    return items;
  }

  private Optional<JsonNode> get(String name, Predicate<JsonNode> type, String expected) {
    asked.add(name);
    markRead(name);
    if (!has(name)) {
      return Optional.empty();
    }
    if (!type.test(json.get(name))) {
      throw bad(name, "must be " + expected + ".");
    }
    return Optional.of(json.get(name));
  }

  // An error that follows a field that is not there is about the whole object.
  private void markRead(String name) {
    reading.lastField = has(name) ? pathOf(name) : path;
  }

  private String pathOf(String name) {
    return path.isEmpty() ? name : path + "." + name;
  }
}
