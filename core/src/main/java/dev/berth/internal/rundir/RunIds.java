package dev.berth.internal.rundir;

import dev.berth.internal.util.Digests;
import java.security.SecureRandom;
import java.time.Instant;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.Locale;
import java.util.Optional;
import java.util.regex.Pattern;

/** The names that Berth makes: of run directories, and of jobs as a scheduler sees them. */
public final class RunIds {
  private static final Pattern ID =
      Pattern.compile("(\\d{8}-\\d{6}-[a-z0-9]+|key-[a-f0-9]+)(\\.\\d{1,6}){0,2}");
  private static final DateTimeFormatter STAMP =
      DateTimeFormatter.ofPattern("yyyyMMdd-HHmmss", Locale.ROOT).withZone(ZoneOffset.UTC);
  private static final String LETTERS = "abcdefghjkmnpqrstuvwxyz23456789";
  private static final SecureRandom RANDOM = new SecureRandom();

  private RunIds() {}

  /** Returns the run id with which the name of a job in the scheduler ends. */
  public static String inJobName(String jobName) {
    return jobName.substring(jobName.lastIndexOf('.') + 1);
  }

  /** Returns the id that a key always gives, or a new one. */
  public static String forKey(Optional<String> key) {
    return key.map(text -> "key-" + Digests.of(text).substring(0, 20))
        .orElseGet(() -> STAMP.format(Instant.now()) + "-" + random(8));
  }

  /**
   * Returns a name that no other submission has. A key's id comes back after its run is deleted,
   * and the scheduler's records of the old job must not be taken for the new one.
   */
  public static String jobName(String name, String id) {
    return plain(name, 40) + "-" + random(4) + "." + id;
  }

  /** Returns the letters and digits of a name, with {@code _} for the rest. */
  public static String plain(String name, int longest) {
    String plain = name.replaceAll("[^A-Za-z0-9_-]+", "_").replaceFirst("^[-_]+", "");
    return plain.isEmpty() ? "job" : plain.substring(0, Math.min(longest, plain.length()));
  }

  public static boolean isId(String text) {
    return ID.matcher(text.strip()).matches();
  }

  /** Returns an id as the user gave it, without the white space around it. */
  public static String checked(String id) {
    if (!isId(id)) {
      throw new IllegalArgumentException(
          "\"%s\" is not one of Berth's ids, which look like 20260101-120000-abcd2345. Use what id() returned, not the scheduler's id; jobs() lists them."
              .formatted(id));
    }
    return id.strip();
  }

  public static String random(int length) {
    StringBuilder text = new StringBuilder();
    RANDOM.ints(length, 0, LETTERS.length()).forEach(index -> text.append(LETTERS.charAt(index)));
    return text.toString();
  }
}
