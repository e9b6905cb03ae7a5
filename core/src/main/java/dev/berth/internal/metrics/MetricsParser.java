package dev.berth.internal.metrics;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JacksonException;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.core.json.JsonReadFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.json.JsonMapper;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.Set;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Reads one job's JSON lines, from pieces of any size. */
final class MetricsParser {
  private static final JsonMapper JSON =
      JsonMapper.builder().enable(JsonReadFeature.ALLOW_NON_NUMERIC_NUMBERS).build();

  /** Jackson and some other writers put these numbers in quotes. */
  private static final Set<String> QUOTED_NUMBERS = Set.of("NaN", "Infinity", "-Infinity");

  /** Matches a whole string, to pass over it, or nan or inf as printf and others write them. */
  private static final Pattern STRING_OR_NON_FINITE =
      Pattern.compile("(?i)\"(?:[^\"\\\\]++|\\\\.)*+\"?|([-+]?\\bnan\\b)|(\\binf\\b)");

  private static final String STEP = "step";
  private static final double MOST_STEPS = 0x1p53;
  private static final int LONGEST_LINE = 1 << 20;
  private static final int LONGEST_NAME = 200;
  private static final int BAD_LINES_NAMED = 5;
  private static final int QUOTED = 60;

  private final Runnable onNewName;
  private final Map<String, Series> series = new LinkedHashMap<>();
  private final List<String> badLines = new ArrayList<>();
  private final ByteArrayOutputStream line = new ByteArrayOutputStream();
  private int lineNumber = 1;
  private int lastBadLine;
  private int badLineCount;

  /** {@code onNewName} may throw, to bound the memory that names take. */
  MetricsParser(Runnable onNewName) {
    this.onNewName = onNewName;
  }

  void accept(byte[] bytes) {
    int start = 0;
    for (int at = 0; at < bytes.length; at++) {
      if (bytes[at] == '\n') {
        gather(bytes, start, at);
        readWholeLine();
        start = at + 1;
      }
    }
    gather(bytes, start, bytes.length);
  }

  /** Ends the file. Half a last line is a fault only if the job {@code hasEnded}. */
  Reported finish(boolean hasEnded) {
    String text = text();
    if (line.size() > LONGEST_LINE) {
      reject("is longer than 1 MiB", text);
    } else if (!readObjects(text).isEmpty() && hasEnded) {
      reject(text.startsWith("{") ? "is cut short, or is no JSON" : "is no JSON object", text);
    }
    series.values().forEach(Series::trim);
    return new Reported(series, badLineCount, badLines);
  }

  private void gather(byte[] bytes, int from, int to) {
    line.write(bytes, from, Math.min(to - from, LONGEST_LINE + 1 - line.size()));
  }

  private String text() {
    String text = line.toString(UTF_8);
    return (text.startsWith("\uFEFF") ? text.substring(1) : text).strip();
  }

  private void readWholeLine() {
    String text = text();
    if (line.size() > LONGEST_LINE) {
      reject("is longer than 1 MiB", text);
    } else {
      readWhatFollowsACut(readObjects(text));
    }
    line.reset();
    lineNumber++;
  }

  /**
   * A killed attempt leaves half a line, and a crashed node NUL bytes. The next attempt appends its
   * first line to that.
   */
  private void readWhatFollowsACut(String rest) {
    int start = rest.startsWith("{") || rest.startsWith("\0") ? startOfLastObject(rest) : -1;
    if (start > 0 && readObjects(rest.substring(start)).isEmpty()) {
      reject("starts with a part that is cut short, and the rest was read", rest);
    } else if (!rest.isEmpty()) {
      reject("is no JSON object", rest);
    }
  }

  /** Finds the brace that the last character closes, or returns -1. */
  private static int startOfLastObject(String text) {
    boolean quoted = false;
    int depth = 0;
    for (int at = text.endsWith("}") ? text.length() - 1 : -1; at >= 0; at--) {
      char next = text.charAt(at);
      // A text's opening quote never follows a backslash, and an escaped one always does.
      if (next == '"' && !(quoted && at > 0 && text.charAt(at - 1) == '\\')) {
        quoted = !quoted;
      } else if (!quoted && next == '}') {
        depth++;
      } else if (!quoted && next == '{' && --depth == 0) {
        return at;
      }
    }
    return -1;
  }

  /** Takes the objects that the text starts with, and returns what is left of it. */
  private String readObjects(String text) {
    String rest = readJson(text);
    if (rest.isEmpty()) {
      return rest;
    }
    String respelled = STRING_OR_NON_FINITE.matcher(rest).replaceAll(MetricsParser::respell);
    return readJson(respelled).isEmpty() ? "" : rest;
  }

  private static String respell(MatchResult found) {
    if (found.group(1) != null) {
      return "NaN";
    }
    return found.group(2) != null ? "Infinity" : Matcher.quoteReplacement(found.group());
  }

  private String readJson(String text) {
    int end = 0;
    try (JsonParser parser = JSON.createParser(text.toCharArray())) {
      while (end < text.length() && parser.nextToken() == JsonToken.START_OBJECT) {
        take(JSON.readTree(parser), text);
        end = (int) parser.currentLocation().getCharOffset();
      }
    } catch (JacksonException noJson) {
      // The caller names what is left.
    } catch (IOException impossible) {
      throw new UncheckedIOException(impossible);
    }
    return text.substring(end).strip();
  }

  private void take(JsonNode object, String text) {
    JsonNode given = object.path(STEP);
    boolean hasStep = object.hasNonNull(STEP);
    if (hasStep && !isStep(given)) {
      reject("has a step that is no whole number", text);
      return;
    }
    OptionalLong step = hasStep ? OptionalLong.of(given.longValue()) : OptionalLong.empty();
    for (Map.Entry<String, JsonNode> field : object.properties()) {
      if (!field.getKey().equals(STEP)) {
        take(field.getKey(), field.getValue(), step, text);
      }
    }
  }

  private static boolean isStep(JsonNode given) {
    return given.isNumber()
        && Math.abs(given.doubleValue()) <= MOST_STEPS
        && given.doubleValue() == Math.rint(given.doubleValue());
  }

  private void take(String name, JsonNode value, OptionalLong step, String text) {
    if (name.length() > LONGEST_NAME) {
      reject("has a name of over " + LONGEST_NAME + " characters, which was left out", text);
    } else if (value.isObject()) {
      value.properties().forEach(in -> take(name + "." + in.getKey(), in.getValue(), step, text));
    } else if (value.isNumber()) {
      named(name).add(step, value.doubleValue());
    } else if (value.isTextual() && QUOTED_NUMBERS.contains(value.textValue())) {
      named(name).add(step, Double.parseDouble(value.textValue()));
    } else if (!value.isNull()) {
      named(name).add(value.isTextual() ? value.textValue() : value.toString());
    }
  }

  private Series named(String name) {
    return series.computeIfAbsent(
        name,
        absent -> {
          onNewName.run();
          return new Series();
        });
  }

  private void reject(String why, String text) {
    if (lastBadLine != lineNumber && ++badLineCount <= BAD_LINES_NAMED) {
      badLines.add("line " + lineNumber + " " + why + ": " + Cells.shortened(text, QUOTED));
    }
    lastBadLine = lineNumber;
  }
}
