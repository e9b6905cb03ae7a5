package dev.berth.slurm.internal;

import java.math.BigDecimal;
import java.math.RoundingMode;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Reads and writes times, sizes and lists in Slurm's grammar. */
final class SlurmValues {
  static final long MEBIBYTE = 1L << 20;

  private static final Pattern TIME =
      Pattern.compile("(?:(\\d{1,9})-)?(\\d{1,9})(?::(\\d{1,9}))?(?::(\\d{1,9}))?(?:\\.(\\d{3}))?");
  private static final Pattern SIZE = Pattern.compile("(\\d+(?:\\.\\d+)?)(?:([KMGTP])(?:I?B)?)?");
  private static final Pattern HOST_RANGE = Pattern.compile("(.*?)\\[([\\d,-]+)](.*)");

  private SlurmValues() {}

  static String group(Matcher matcher, int group) {
    return Objects.requireNonNullElse(matcher.group(group), "");
  }

  static int number(String text, int otherwise) {
    return text.matches("\\d{1,9}") ? Integer.parseInt(text) : otherwise;
  }

  /** Tells whether a cell holds a placeholder such as (null) or N/A. */
  static boolean isNothing(String cell) {
    return List.of("", "(null)", "n/a", "N/A", "None", "None assigned", "Unknown").contains(cell);
  }

  /** Reads M, M:S, H:M:S, D-H, D-H:M or D-H:M:S. Words such as UNLIMITED give nothing. */
  static Optional<Duration> time(String text) {
    Matcher time = TIME.matcher(text);
    if (!time.matches()) {
      return Optional.empty();
    }
    boolean startsWithHours = time.group(1) != null || time.group(4) != null;
    long first = number(time.group(2), 0);
    long second = number(group(time, 3), 0);
    Duration clock =
        startsWithHours
            ? Duration.ofHours(first).plusMinutes(second).plusSeconds(number(group(time, 4), 0))
            : Duration.ofMinutes(first).plusSeconds(second);
    return Optional.of(
        clock.plusDays(number(group(time, 1), 0)).plusMillis(number(group(time, 5), 0)));
  }

  /** Writes a limit, rounded up to whole minutes as Slurm would. */
  static String time(Duration limit) {
    Duration whole = Duration.ofMinutes(limit.minusNanos(1).toMinutes() + 1);
    String clock =
        String.format(Locale.ROOT, "%02d:%02d:00", whole.toHoursPart(), whole.toMinutesPart());
    return whole.toDays() == 0 ? clock : whole.toDays() + "-" + clock;
  }

  /** Reads a size, in which a bare number counts {@code bareUnit} bytes. */
  static OptionalLong bytes(String text, long bareUnit) {
    Matcher size = SIZE.matcher(text.toUpperCase(Locale.ROOT));
    if (!size.matches()) {
      return OptionalLong.empty();
    }
    long unit = size.group(2) == null ? bareUnit : 1024L << (10 * "KMGTP".indexOf(size.group(2)));
    BigDecimal bytes =
        new BigDecimal(size.group(1))
            .multiply(BigDecimal.valueOf(unit))
            .setScale(0, RoundingMode.UP);
    return bytes.toBigInteger().bitLength() < Long.SIZE
        ? OptionalLong.of(bytes.longValue())
        : OptionalLong.empty();
  }

  /** Writes one of {@code shares} equal parts of a size, rounded up to whole mebibytes. */
  static String size(long bytes, int shares) {
    long mebibytes = (bytes - 1) / MEBIBYTE / shares + 1;
    return mebibytes % 1024 == 0 ? mebibytes / 1024 + "G" : mebibytes + "M";
  }

  /** Splits at the commas that are outside brackets. */
  static List<String> items(String list) {
    List<String> items = new ArrayList<>();
    int depth = 0;
    int start = 0;
    for (int at = 0; at < list.length(); at++) {
      switch (list.charAt(at)) {
        case '(', '[' -> depth++;
        case ')', ']' -> depth--;
        case ',' -> {
          if (depth == 0) {
            items.add(list.substring(start, at));
            start = at + 1;
          }
        }
        default -> {}
      }
    }
    items.add(list.substring(start));
    return items.stream().filter(item -> !isNothing(item)).toList();
  }

  /** Expands a list of hosts such as {@code gpu[01-03,07],rack[1-2]n4}. */
  static List<String> hosts(String list) {
    List<String> hosts = new ArrayList<>();
    for (String item : items(list)) {
      Matcher ranges = HOST_RANGE.matcher(item);
      if (!ranges.matches()) {
        hosts.add(item);
        continue;
      }
      for (String range : ranges.group(2).split(",", -1)) {
        String[] ends = range.split("-", 2);
        String digits = "%0" + Math.max(1, ends[0].length()) + "d";
        for (int n = number(ends[0], 0); n <= number(ends[ends.length - 1], -1); n++) {
          hosts.addAll(
              hosts(ranges.group(1) + String.format(Locale.ROOT, digits, n) + ranges.group(3)));
        }
      }
    }
    return hosts;
  }
}
