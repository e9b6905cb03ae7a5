package dev.berth;

import dev.berth.internal.text.Limits;

/** Checks the short texts that name things. */
final class Labels {
  private Labels() {}

  static String checked(String what, String text) {
    Limits.label("The " + what, text);
    if (text.isBlank() || text.chars().anyMatch(Character::isISOControl)) {
      throw new IllegalArgumentException(
          "The " + what + " must be one line of text, and not an empty one.");
    }
    return text;
  }
}
