package dev.berth.internal.text;

import java.util.Locale;

/** The limits on single texts, which docs/limits.md lists. Sizes are in bytes of UTF-8. */
public final class Limits {
  /** What Linux lets one argument, or one variable with its name, hold. */
  public static final int WORD = (128 << 10) - 1;

  /** For names, keys and other text that is given to no process. */
  public static final int LABEL = 1 << 20;

  private Limits() {}

  /** Returns the text if it could be one argument of a program. */
  public static String word(String what, String text) {
    check(what, bytes(text), WORD, "Is it the right text?");
    return text;
  }

  /** Returns the text if it is short enough for a name. */
  public static String label(String what, String text) {
    check(what, bytes(text), LABEL, "Use a shorter one.");
    return text;
  }

  /** Refuses more than {@code most} bytes. The message leaves out the text, which may be secret. */
  public static void check(String what, long bytes, long most, String advice) {
    if (bytes > most) {
      throw new IllegalArgumentException(
          String.format(
              Locale.ROOT, "%s has %,d bytes, and %,d is the most. %s", what, bytes, most, advice));
    }
  }

  /** Counts without making a copy, for which the heap may have no room. */
  public static long bytes(String text) {
    long bytes = 0;
    for (int i = 0; i < text.length(); i++) {
      char c = text.charAt(i);
      bytes += c < 0x80 ? 1 : c < 0x800 || Character.isSurrogate(c) ? 2 : 3;
    }
    return bytes;
  }
}
