package dev.berth.spi;

import static java.util.stream.Collectors.joining;

import java.util.Collection;
import java.util.List;

/** Quotes text for bash. All text that becomes part of a command line goes through here. */
public final class Sh {
  private Sh() {}

  /** Returns a word that bash reads as exactly {@code text}. */
  public static String quote(String text) {
    if (text.indexOf('\0') >= 0) {
      throw new IllegalArgumentException("Text for a shell cannot hold a NUL character.");
    }
    if (!text.isEmpty() && text.chars().allMatch(Sh::isPlain)) {
      return text;
    }
    return "'" + text.replace("'", "'\\''") + "'";
  }

  /** Returns the words, each quoted, with spaces between. */
  public static String join(Collection<String> words) {
    return words.stream().map(Sh::quote).collect(joining(" "));
  }

  /** Returns the words, each quoted, with spaces between. */
  public static String join(String... words) {
    return join(List.of(words));
  }

  private static boolean isPlain(int c) {
    return (c < 128 && Character.isLetterOrDigit(c)) || "_-./:,@+=".indexOf(c) >= 0;
  }
}
