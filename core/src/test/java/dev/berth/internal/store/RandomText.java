package dev.berth.internal.store;

import java.util.Random;

/** Text with the characters that formats tend to get wrong. */
final class RandomText {
  private static final int[] CHARACTERS = "aZ09 \t\n\r\"'\\$%{},:-_ü日😀".codePoints().toArray();

  private RandomText() {}

  static String of(Random random, int longest) {
    StringBuilder text = new StringBuilder();
    random
        .ints(random.nextInt(longest + 1), 0, CHARACTERS.length)
        .forEach(index -> text.appendCodePoint(CHARACTERS[index]));
    return text.toString();
  }
}
