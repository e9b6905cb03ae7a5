package dev.berth.internal.metrics;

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

  private static final Pattern NEEDS_QUOTES = Pattern.compile("[,;\"\\s]");

  private final StringBuilder text = new StringBuilder();

  /** Adds a row. A {@code Double} is a number, and anything else is text. */
  void row(List<?> cells) {
    text.append(cells.stream().map(Csv::cell).collect(Collectors.joining(","))).append("\r\n");
  }

  private static String cell(Object value) {
    if (value instanceof Double number && Double.isFinite(number)) {
      return Cells.exact(number);
    }
    String given = value.toString();
    boolean misread = FORMULA.matcher(given).lookingAt() || NUMBER_OR_DATE.matcher(given).matches();
    String safe = misread ? "'" + given : given;
    return NEEDS_QUOTES.matcher(safe).find() ? '"' + safe.replace("\"", "\"\"") + '"' : safe;
  }

  @Override
  public String toString() {
    // Excel reads UTF-8 only after a byte-order mark, which other readers take for part of a name.
    return (text.chars().allMatch(c -> c < 0x80) ? "" : "\uFEFF") + text;
  }
}
