package dev.berth.internal.util;

import java.util.Random;

/** Text with the characters that formats tend to get wrong. */
public final class RandomText {
  private static final int[] CHARACTERS = "aZ09 \t\n\r\"'\\$%{},:-_ü日😀".codePoints().toArray();

  private RandomText() {}

  public static String of(Random random, int longest) {
    StringBuilder text = new StringBuilder();
    random
        .ints(random.nextInt(longest + 1), 0, CHARACTERS.length)
        .forEach(index -> text.appendCodePoint(CHARACTERS[index]));
    return text.toString();
  }
}
