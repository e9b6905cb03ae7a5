package dev.berth;

import dev.berth.internal.text.Limits;
import dev.berth.internal.text.Words;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.util.Collections;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Objects;
import java.util.function.Function;
import java.util.stream.BaseStream;
import java.util.stream.Collectors;

/**
 * One combination of a {@link Grid}'s values. Values are held as text, ready for a command line:
 * numbers have no exponent, so {@code 1e-4} is {@code "0.0001"}. Immutable. Two points are equal if
 * their names have the same values, in any order.
 */
public final class Point {
  private static final int LONGEST_NUMBER = 10_000;

  private final Map<String, String> values;

  private Point(Map<String, String> values) {
    this.values = Collections.unmodifiableMap(values);
  }

  /** Returns a point with one value. Add more with {@link #and}. */
  public static Point of(String name, Object value) {
    return new Point(Map.of()).and(name, value);
  }

  /** Returns a point with these values, in the map's order. */
  public static Point of(Map<String, ?> values) {
    if (values.isEmpty()) {
      throw new IllegalArgumentException("A point needs at least one value.");
    }
    Map<String, String> texts = new LinkedHashMap<>();
    values.forEach((name, value) -> texts.put(checkName(name), text(name, value)));
    return new Point(texts);
  }

  /** Returns a copy with one more value, under a name that it does not have yet. */
  public Point and(String name, Object value) {
    return and(new Point(Map.of(checkName(name), text(name, value))));
  }

  Point and(Point other) {
    Map<String, String> more = new LinkedHashMap<>(values);
    other.values.forEach(
        (name, value) -> {
          if (more.put(name, value) != null) {
            throw usedTwice(name);
          }
        });
    return new Point(more);
  }

  static IllegalArgumentException usedTwice(String name) {
    return new IllegalArgumentException("The name \"" + name + "\" is used twice. Rename one.");
  }

  /**
   * Returns a value as text.
   *
   * @throws IllegalArgumentException if there is no such name
   */
  public String get(String name) {
    String value = values.get(name);
    if (value == null) {
      throw new IllegalArgumentException(
          "This point has no \"%s\". It has %s."
              .formatted(name, String.join(", ", values.keySet())));
    }
    return value;
  }

  /** Returns a value that is a whole number. */
  public int getInt(String name) {
    return parsed(name, "a whole number", Point::wholeNumber);
  }

  // BigDecimal needs many seconds for a million digits.
  private static int wholeNumber(String text) {
    if (text.length() > LONGEST_NUMBER) {
      throw new NumberFormatException("Over " + LONGEST_NUMBER + " characters");
    }
    return new BigDecimal(text).intValueExact();
  }

  /** Returns a value that is a number. */
  public double getDouble(String name) {
    return parsed(name, "a number", Double::valueOf);
  }

  /** Returns all values by name, in the order that the names were given. */
  public Map<String, String> values() {
    return values;
  }

  /** Returns a name to read, such as {@code lr=0.001,seed=2}. It is not made safe for a path. */
  public String name() {
    return values.entrySet().stream()
        .map(value -> value.getKey() + "=" + value.getValue())
        .collect(Collectors.joining(","));
  }

  private <T> T parsed(String name, String expected, Function<String, T> parser) {
    String text = get(name);
    try {
      return parser.apply(text);
    } catch (NumberFormatException | ArithmeticException bad) {
      throw new IllegalArgumentException(
          "\"" + name + "\" is \"" + text + "\", which is not " + expected + ".", bad);
    }
  }

  static String checkName(String name) {
    if (Words.filled("A parameter's name", name).contains("=") || name.contains(",")) {
      throw new IllegalArgumentException(
          "The name \"" + name + "\" must not hold = or a comma, which separate a point's values.");
    }
    return name;
  }

  private static String text(String name, Object value) {
    String what = "A value of \"" + name + "\"";
    Objects.requireNonNull(value, () -> what + " is null.");
    if (value.getClass().isArray()) {
      throw new IllegalArgumentException(
          what + " is an array, which has no text. Use a list or a string.");
    }
    if (value instanceof BaseStream || value instanceof Iterator) {
      throw new IllegalArgumentException(
          what + " is a stream or an iterator. Make it a list, as with .boxed().toList().");
    }
    if (value instanceof BigDecimal decimal) {
      Limits.check(what + " as text", leastDigits(decimal), Limits.LABEL, "Give it as a string.");
      return Limits.label(what, decimal.toPlainString());
    }
    if (value instanceof BigInteger whole) {
      return text(name, new BigDecimal(whole));
    }
    String text = value.toString();
    boolean floating = value instanceof Double || value instanceof Float;
    return floating && text.contains("E")
        ? new BigDecimal(text).stripTrailingZeros().toPlainString()
        : text;
  }

  /**
   * Counts the digits without writing them, since 1e-999999999 has a billion. A bit is over 0.3
   * digits.
   */
  private static long leastDigits(BigDecimal decimal) {
    long own = decimal.unscaledValue().bitLength() * 3L / 10;
    long scale = decimal.scale();
    return scale >= 0 ? Math.max(own, scale) : decimal.signum() == 0 ? 1 : own - scale;
  }

  @Override
  public boolean equals(Object other) {
    return other instanceof Point that && values.equals(that.values);
  }

  @Override
  public int hashCode() {
    // A map's own hash adds up its entries, so the points of a product of small numbers collide.
    int hash = 0;
    for (Map.Entry<String, String> value : values.entrySet()) {
      int mixed = (31 * value.getKey().hashCode() + value.getValue().hashCode()) * 0x9E3779B9;
      hash += (mixed ^ (mixed >>> 15)) * 0x85EBCA6B;
    }
    return hash;
  }

  @Override
  public String toString() {
    return name();
  }
}
