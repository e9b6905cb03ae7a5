package dev.berth.internal.metrics;

import java.math.BigDecimal;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** Writes CSV as RFC 4180 has it, for a spreadsheet. */
final class Csv {
  /** Matches a formula's start, and an apostrophe, so that a reader can always take off one. */
  private static final Pattern FORMULA = Pattern.compile("[\\t\\r']|[\\s\\p{Z}]*+[-=+@＝＋－＠]");

  /** Matches 007, 1e5, 3:4, 1-2, 5% and MAR1, but not 32G or t5. */
  private static final Pattern NUMBER_OR_DATE =
      Pattern.compile(
          "(?i)(?=\\D*+\\d)(?:[-+\\d\\s.,:/%$€£()]|(?<=\\d)[et](?=[-+\\d])|[ap]m$"
              + "|(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}+)++");

  private static final Pattern BOOLEAN_OR_ERROR =
      Pattern.compile("(?i)\\s*+(?:true|false|#n/a|#[\\w/]++[!?])\\s*+");

  private static final Pattern NEEDS_QUOTES = Pattern.compile("[,;\"\\s]");

  private final StringBuilder text = new StringBuilder();

  /**
   * Returns a parameter as a number if its text is how a point writes that number, as -0.5 and 1.0
   * are. 3.10 and 1e5 stay text, since as numbers they would come back as 3.1 and 100000.
   */
  static Object parameter(String text) {
    if (Cells.parameter(text) instanceof Double number && Double.isFinite(number)) {
      String plain = BigDecimal.valueOf(number).stripTrailingZeros().toPlainString();
      return text.equals(plain) || text.equals(plain + ".0") ? new BigDecimal(text) : text;
    }
    return text;
  }

  /** Adds a row. A {@code Double} or a {@code BigDecimal} is a number, and the rest is text. */
  void row(List<?> cells) {
    text.append(cells.stream().map(Csv::cell).collect(Collectors.joining(","))).append("\r\n");
  }

  private static String cell(Object value) {
    if (value instanceof Double number && Double.isFinite(number)) {
      return Cells.exact(number);
    }
    if (value instanceof BigDecimal number) {
      return number.toPlainString();
    }
    String given = value.toString();
    boolean misread =
        FORMULA.matcher(given).lookingAt()
            || NUMBER_OR_DATE.matcher(given).matches()
            || BOOLEAN_OR_ERROR.matcher(given).matches();
    String safe = misread ? "'" + given : given;
    return NEEDS_QUOTES.matcher(safe).find() ? '"' + safe.replace("\"", "\"\"") + '"' : safe;
  }

  @Override
  public String toString() {
    // Excel reads UTF-8 only after a byte-order mark, which other readers take for part of a name.
    return (text.chars().allMatch(c -> c < 0x80) ? "" : "\uFEFF") + text;
  }
}
