package dev.berth.condor.internal;

import java.util.LinkedHashMap;
import java.util.Locale;
import java.util.Map;

/** The text of a submit file. Keys are alike in any case, and a later value replaces an earlier. */
final class SubmitFile {
  private final Map<String, String> lines = new LinkedHashMap<>();

  /** Sets a value in which nothing is expanded. */
  SubmitFile set(String key, Object value) {
    return setWithMacros(key, ClassAdSyntax.submitValue(key, value.toString()));
  }

  /** Sets a value that is Berth's own text. */
  SubmitFile setWithMacros(String key, String value) {
    lines.put(key.toLowerCase(Locale.ROOT), key + " = " + value + "\n");
    return this;
  }

  /** Returns the file, which makes this many jobs. */
  String queue(int count) {
    return String.join("", lines.values()) + "queue " + count + "\n";
  }
}
