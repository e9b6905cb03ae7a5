package dev.berth.internal.text;

import java.math.BigDecimal;
import java.math.RoundingMode;
import java.time.Duration;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Reads lengths of time and amounts of memory as people write them, and refuses to guess. */
public final class Quantities {
  public static final Duration LONGEST = Duration.ofDays(36_500);

  private static final String NUMBER = "(\\d{1,19}(?:\\.\\d{1,9})?)";
  private static final Pattern NO_UNIT = Pattern.compile(NUMBER);
  private static final Pattern TWO_PARTS = Pattern.compile("\\d+:\\d+");
  private static final Pattern SIZE = Pattern.compile(NUMBER + " *(?:([kmgtp])(?:i?b)?|b)");
  private static final Pattern TERM = Pattern.compile(" *" + NUMBER + " *([a-z]+)");
  private static final Pattern CLOCK = Pattern.compile("()(\\d{1,6}):([0-5]\\d):([0-5]\\d)");
  private static final Pattern DAYS =
      Pattern.compile("(\\d{1,5})-([01]?\\d|2[0-3])(?::([0-5]\\d)(?::([0-5]\\d))?)?");

  private Quantities() {}

  /** Units are binary, as they are in Slurm and HTCondor: 1G and 1GB are both 2^30 bytes. */
  public static long bytes(String text) {
    String plain = Limits.word("An amount of memory", text).strip().toLowerCase(Locale.ROOT);
    Matcher size = SIZE.matcher(plain);
    if (!size.matches()) {
      throw new IllegalArgumentException(
          NO_UNIT.matcher(plain).matches()
              ? "Memory \"%s\" has no unit. Write \"%2$sG\" or \"%2$sM\".".formatted(text, plain)
              : "\"" + text + "\" is not an amount of memory. Write it like \"8G\" or \"500M\".");
    }
    int power = size.group(2) == null ? 0 : "kmgtp".indexOf(size.group(2)) + 1;
    BigDecimal bytes = times(size.group(1), 1L << (10 * power));
    if (bytes.signum() == 0 || bytes.compareTo(BigDecimal.valueOf(1L << 60)) > 0) {
      throw new IllegalArgumentException(
          "Memory \"" + text + "\" must be above zero and at most 1024P.");
    }
    return bytes.longValueExact();
  }

  /** Rounds up to whole MiB. */
  public static long mebibytes(long bytes) {
    return (bytes + (1 << 20) - 1) >> 20;
  }

  public static Duration duration(String text) {
    String plain = Limits.word("A length of time", text).strip().toLowerCase(Locale.ROOT);
    if (NO_UNIT.matcher(plain).matches()) {
      throw new IllegalArgumentException(
          "Time \"%s\" has no unit. Write \"%2$sm\" or \"%2$sh\".".formatted(text, plain));
    }
    if (TWO_PARTS.matcher(plain).matches()) {
      String[] parts = plain.split(":", -1);
      throw new IllegalArgumentException(
          "Time \"%s\" is ambiguous. Write \"%2$sh%3$sm\" or \"%2$sm%3$ss\"."
              .formatted(text, parts[0], parts[1]));
    }
    Matcher clock = (plain.contains("-") ? DAYS : CLOCK).matcher(plain);
    BigDecimal millis = clock.matches() ? clockMillis(clock) : termMillis(plain, text);
    if (millis.compareTo(BigDecimal.valueOf(LONGEST.toMillis())) > 0) {
      throw new IllegalArgumentException("Time \"" + text + "\" is over 100 years.");
    }
    return Duration.ofMillis(millis.longValueExact());
  }

  /** Writes a duration so that {@link #duration} reads it back. */
  public static String text(Duration duration) {
    return duration.toString().substring("PT".length()).toLowerCase(Locale.ROOT);
  }

  private static BigDecimal clockMillis(Matcher clock) {
    long[] millisByGroup = {86_400_000, 3_600_000, 60_000, 1_000};
    long millis = 0;
    for (int i = 0; i < millisByGroup.length; i++) {
      String digits = clock.group(i + 1);
      millis += digits == null || digits.isEmpty() ? 0 : Long.parseLong(digits) * millisByGroup[i];
    }
    return BigDecimal.valueOf(millis);
  }

  private static BigDecimal termMillis(String plain, String text) {
    BigDecimal millis = BigDecimal.ZERO;
    Matcher term = TERM.matcher(plain);
    long previousUnit = Long.MAX_VALUE;
    do {
      long unit = term.lookingAt() ? unitMillis(term.group(2)) : 0;
      if (unit == 0 || unit >= previousUnit) {
        throw new IllegalArgumentException(
            "\"%s\" is not a length of time. Write it like \"90m\", \"1h30m\", \"1:30:00\" or \"2-00:00:00\"."
                .formatted(text));
      }
      previousUnit = unit;
      millis = millis.add(times(term.group(1), unit));
      term.region(term.end(), plain.length());
    } while (term.regionStart() < plain.length());
    return millis;
  }

  private static long unitMillis(String unit) {
    return switch (unit) {
      case "ms" -> 1;
      case "s", "sec", "secs", "second", "seconds" -> 1_000;
      case "m", "min", "mins", "minute", "minutes" -> 60_000;
      case "h", "hr", "hrs", "hour", "hours" -> 3_600_000;
      case "d", "day", "days" -> 86_400_000;
      default -> 0;
    };
  }

  private static BigDecimal times(String number, long unit) {
    return new BigDecimal(number)
        .multiply(BigDecimal.valueOf(unit))
        .setScale(0, RoundingMode.CEILING);
  }
}
