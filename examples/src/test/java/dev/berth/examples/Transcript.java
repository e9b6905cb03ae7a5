package dev.berth.examples;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.ByteArrayOutputStream;
import java.io.PrintStream;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** What an example prints. */
final class Transcript {
  private final ByteArrayOutputStream bytes = new ByteArrayOutputStream();
  final PrintStream out = new PrintStream(bytes, true, UTF_8);

  Optional<String> find(String regex) {
    Matcher matcher = Pattern.compile(regex, Pattern.MULTILINE).matcher(toString());
    return matcher.find() ? Optional.of(matcher.group(matcher.groupCount())) : Optional.empty();
  }

  /** Returns the first match, or its last group, and fails if there is none. */
  String expect(String regex) {
    Optional<String> found = find(regex);
    assertTrue(found.isPresent(), () -> "No " + regex + " in:\n" + this);
    return found.orElseThrow();
  }

  @Override
  public String toString() {
    return bytes.toString(UTF_8);
  }
}
