package dev.berth.spi;

import java.math.BigDecimal;
import java.math.RoundingMode;
import java.time.Duration;

/** Writes times and sizes for people. They are rounded, so they are not for a scheduler's files. */
public final class Units {
  private static final String PREFIXES = "BKMGTPE";

  private Units() {}

  /**
   * Returns text such as {@code 250ms}, {@code 45s}, {@code 1h30m} or {@code 7d}. Days are used
   * from 100 hours on.
   */
  public static String format(Duration duration) {
    if (duration.isNegative()) {
      return "-" + format(duration.negated());
    }
    if (duration.toSeconds() == 0) {
      return duration.toMillis() == 0 ? "0s" : duration.toMillis() + "ms";
    }
    long days = duration.toHours() < 100 ? 0 : duration.toDays();
    return part(days, "d")
        + part(duration.toHours() - 24 * days, "h")
        + part(duration.toMinutesPart(), "m")
        + part(duration.toSecondsPart(), "s");
  }

  /** Returns text such as {@code 512B}, {@code 1.5G} or {@code 148G}, in binary units. */
  public static String formatBytes(long bytes) {
    int power = 0;
    double amount = (double) bytes;
    while (Math.abs(amount) >= 1023.5) {
      amount /= 1024;
      power++;
    }
    int decimals = Math.abs(amount) < 10 ? 1 : 0;
    BigDecimal rounded = BigDecimal.valueOf(amount).setScale(decimals, RoundingMode.HALF_UP);
    return rounded.stripTrailingZeros().toPlainString() + PREFIXES.charAt(power);
  }

  private static String part(long count, String unit) {
    return count == 0 ? "" : count + unit;
  }
}
