package dev.berth.internal.profile;

import dev.berth.internal.text.Limits;
import dev.berth.internal.text.Quantities;
import dev.berth.internal.text.Words;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * One row of {@link ProfileKeys}. A name that ends in {@code .*} stands for a family of keys.
 *
 * @param check throws IllegalArgumentException for a bad value, or a bad item of a list
 */
public record ProfileKey(
    String name, Type type, @Nullable String fallback, Consumer<String> check) {
  public enum Type {
    TEXT,
    LIST,
    DURATION,
    NUMBER,
    FLAG
  }

  private static final Pattern PORTS = Pattern.compile("(\\d{1,5})(?:-(\\d{1,5}))?");

  /** Text on one line, not empty. */
  public static ProfileKey text(String name) {
    return new ProfileKey(name, Type.TEXT, null, value -> Words.filled("It", value));
  }

  /** Text on one line, which may be empty. */
  static ProfileKey anyText(String name) {
    return new ProfileKey(name, Type.TEXT, null, value -> Words.oneLine("It", value));
  }

  static ProfileKey list(String name) {
    return new ProfileKey(name, Type.LIST, null, item -> Words.filled("An item", item));
  }

  public static ProfileKey duration(String name) {
    return new ProfileKey(name, Type.DURATION, null, Quantities::duration);
  }

  /** An amount of memory, by the rule of {@code Resources.memory}. */
  static ProfileKey memory(String name) {
    return new ProfileKey(name, Type.TEXT, null, Quantities::bytes);
  }

  public static ProfileKey number(String name) {
    return new ProfileKey(name, Type.NUMBER, null, value -> {})
        .matching("[1-9]\\d{0,8}", "a whole number above zero");
  }

  public static ProfileKey flag(String name) {
    return new ProfileKey(name, Type.FLAG, null, value -> {})
        .matching("true|false", "true or false");
  }

  static ProfileKey choice(String name, String... choices) {
    List<String> known = List.of(choices);
    return text(name).requiring(known::contains, "one of " + String.join(", ", known));
  }

  static ProfileKey ports(String name) {
    return text(name).requiring(ProfileKey::isPortRange, "a port or a range such as 5900-5999");
  }

  public ProfileKey orElse(String fallback) {
    return new ProfileKey(name, type, fallback, check);
  }

  ProfileKey matching(String regex, String expected) {
    return requiring(Pattern.compile(regex).asMatchPredicate(), expected);
  }

  /** Refuses a duration below the given one. */
  ProfileKey atLeast(String least) {
    return requiring(
        value -> Quantities.duration(value).compareTo(Quantities.duration(least)) >= 0,
        least + " or more");
  }

  ProfileKey atMost(int most) {
    return requiring(value -> Integer.parseInt(value) <= most, most + " or less");
  }

  public ProfileKey requiring(Predicate<String> test, String expected) {
    Consumer<String> more =
        value -> {
          if (!test.test(value)) {
            throw new IllegalArgumentException(
                "It must be " + expected + ", not \"" + value + "\".");
          }
        };
    return new ProfileKey(name, type, fallback, check.andThen(more));
  }

  /** Checks a value, or an item of a list, and names the key if it is bad. */
  public void validate(String key, String value) {
    try {
      check.accept(Limits.word("It", value));
    } catch (IllegalArgumentException bad) {
      throw new IllegalArgumentException(
          "Profile key \"" + key + "\" has a bad value. " + bad.getMessage(), bad);
    }
  }

  boolean isFamily() {
    return name.endsWith(".*");
  }

  /** Returns the name without a family's {@code .*}. */
  String stem() {
    return isFamily() ? name.substring(0, name.length() - 2) : name;
  }

  private static boolean isPortRange(String value) {
    Matcher range = PORTS.matcher(value);
    if (!range.matches()) {
      return false;
    }
    int first = Integer.parseInt(range.group(1));
    int last = range.group(2) == null ? first : Integer.parseInt(range.group(2));
    return 0 < first && first <= last && last <= 65_535;
  }
}
