package dev.berth.testkit;

import java.util.Locale;
import java.util.Optional;

/** What the user chooses, with a system property or the variable of the same name in capitals. */
final class TestkitSettings {
  private TestkitSettings() {}

  static String suite() {
    return read("berth.suite", "bookworm|trixie|sid", "bookworm, trixie or sid").orElse("trixie");
  }

  static Optional<String> keptCluster() {
    return read("berth.keep.cluster", "[a-z0-9][a-z0-9-]*", "small letters, digits and hyphens");
  }

  static String baseRepository() {
    return read("berth.base.repository", "(\\S+/)?[^\\s:@]+", "an image's name without a tag")
        .orElse("debian");
  }

  private static Optional<String> read(String property, String pattern, String allowed) {
    String variable = property.toUpperCase(Locale.ROOT).replace('.', '_');
    String value = System.getProperty(property, System.getenv(variable));
    if (value == null || value.isBlank()) {
      return Optional.empty();
    }
    if (!value.matches(pattern)) {
      throw new IllegalArgumentException(
          "%s (or %s) is \"%s\". Use %s.".formatted(variable, property, value, allowed));
    }
    return Optional.of(value);
  }
}
