package dev.berth.internal.text;

/** Checks the short texts that name things. */
public final class Labels {
  private Labels() {}

  public static String checked(String what, String text) {
    Limits.label("The " + what, text);
    if (text.isBlank() || text.chars().anyMatch(Character::isISOControl)) {
      throw new IllegalArgumentException(
          "The " + what + " must be one line of text, and not an empty one.");
    }
    return text;
  }
}
