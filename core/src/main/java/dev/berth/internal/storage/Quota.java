package dev.berth.internal.storage;

import java.util.Locale;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** What a user has used on a file system and may use, in bytes. A limit of 0 is none. */
record Quota(long used, long limit) {
  /** KiB used, the soft limit and the hard one. A star marks excess, and brackets an estimate. */
  private static final String BLOCKS = "\\s+\\[?(\\d{1,15})]?\\*?\\s+(\\d{1,15})\\s+(\\d{1,15})\\s";

  private static final String AMOUNT = " *(\\d+(?:\\.\\d+)?) *([kKMGTP]?)(i?B)? *";

  /** Reads the line of a device in the output of {@code quota -w}. */
  static Optional<Quota> fromQuota(String output, String device) {
    return blocks(
        Pattern.compile("(?m)^ *" + Pattern.quote(device) + "/?" + BLOCKS).matcher(output));
  }

  /** Reads {@code lfs quota -q}, which puts a long path on a line of its own. */
  static Optional<Quota> fromLustre(String output) {
    return blocks(Pattern.compile("(?m)^ */.*?" + BLOCKS).matcher(output));
  }

  /** Reads the user's line for {@code home} or {@code scratch} in {@code diskusage_report}. */
  static Optional<Quota> fromDiskUsageReport(String output, String area) {
    Matcher line =
        Pattern.compile(
                "(?im)^ */?" + Pattern.quote(area) + " +\\(user\\b[^)]*\\)" + AMOUNT + "/" + AMOUNT)
            .matcher(output.replace('\t', ' '));
    return line.find()
        ? Optional.of(new Quota(amount(line, 1), amount(line, 4)))
        : Optional.empty();
  }

  private static Optional<Quota> blocks(Matcher line) {
    if (!line.find()) {
      return Optional.empty();
    }
    long soft = Long.parseLong(line.group(2));
    long limit = soft > 0 ? soft : Long.parseLong(line.group(3));
    return Optional.of(new Quota(1024 * Long.parseLong(line.group(1)), 1024 * limit));
  }

  /** The report counts in powers of 1000 unless it writes units such as GiB. */
  private static long amount(Matcher line, int group) {
    String prefix = line.group(group + 1).toUpperCase(Locale.ROOT);
    int power = prefix.isEmpty() ? 0 : "KMGTP".indexOf(prefix) + 1;
    int base = "iB".equals(line.group(group + 2)) ? 1024 : 1000;
    return Math.round(Double.parseDouble(line.group(group)) * Math.pow(base, power));
  }
}
