package dev.berth.internal.metrics;

import java.util.Locale;
import java.util.regex.Pattern;

/** Writes values for the cells of a table. */
final class Cells {
  private static final Pattern CONTROLS = Pattern.compile("\\p{Cc}+");
  private static final Pattern NUMBER =
      Pattern.compile("-?(0|[1-9]\\d{0,14})(\\.\\d+)?([eE][-+]?\\d{1,3})?");
  private static final int LONGEST_TEXT = 30;

  private Cells() {}

  /**
   * Returns a parameter's value as a {@code Double} if it is a number, and else as it is. Neither
   * 007 nor a seed with more digits than a spreadsheet keeps is a number.
   */
  static Object parameter(String text) {
    return NUMBER.matcher(text).matches() ? (Object) Double.valueOf(text) : text;
  }

  /** Returns a whole number in full, another with four digits or more, and text cut and quoted. */
  static String brief(Object value) {
    if (!(value instanceof Double number)) {
      return '"' + shortened(value.toString(), LONGEST_TEXT) + '"';
    }
    if (!Double.isFinite(number) || isWhole(number)) {
      return exact(number);
    }
    boolean large = Math.abs(number) >= 1000 && Math.abs(number) < 1e15;
    return String.format(Locale.ROOT, large ? "%.0f" : "%.4g", number);
  }

  static String exact(double number) {
    return isWhole(number) ? Long.toString((long) number) : Double.toString(number);
  }

  private static boolean isWhole(double number) {
    return number == Math.rint(number) && Math.abs(number) < 1e15;
  }

  /** Returns the start of a text, on one line and with no escape codes. */
  static String shortened(String text, int longest) {
    boolean fits = text.codePointCount(0, text.length()) <= longest;
    String start = fits ? text : text.substring(0, text.offsetByCodePoints(0, longest)) + "...";
    return CONTROLS.matcher(start).replaceAll("?");
  }
}
