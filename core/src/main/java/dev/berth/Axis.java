package dev.berth;

import java.math.BigDecimal;
import java.math.MathContext;
import java.math.RoundingMode;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.DoubleUnaryOperator;

/**
 * A parameter of a {@link Grid#random random grid}, and how its values are drawn. Both bounds of a
 * range can be drawn. Immutable.
 *
 * <p>A value from a range of real numbers is rounded to about three digits, such as {@code
 * 0.000347}. It has more only where that keeps it inside the range, or its point apart from an
 * earlier one.
 */
public final class Axis {
  private static final int DIGITS = 3;
  private static final long GOLDEN_RATIO = 0x9E3779B97F4A7C15L;

  /** Makes a value out of 64 random bits. */
  private interface Distribution {
    Object value(long bits, int extraDigits);
  }

  private final String kind;
  private final String name;
  private final List<?> arguments;
  private final double size;
  private final Distribution distribution;

  private Axis(
      String kind, String name, List<?> arguments, double size, Distribution distribution) {
    this.kind = kind;
    this.name = Point.checkName(name);
    this.arguments = arguments;
    this.size = size;
    this.distribution = distribution;
  }

  /** Returns an axis of real numbers that are spread evenly from {@code low} to {@code high}. */
  public static Axis uniform(String name, double low, double high) {
    return real("uniform", name, low, high, false);
  }

  /**
   * Returns an axis of real numbers on which each factor of ten is as likely as another, as for a
   * learning rate. The bounds are the values themselves, not exponents, and must be above 0.
   */
  public static Axis logUniform(String name, double low, double high) {
    if (low <= 0) {
      throw new IllegalArgumentException(
          "\"%s\" is log-uniform, so its bounds must be above 0, and one is %s. Give the values themselves, such as 1e-5, not their exponents."
              .formatted(name, low));
    }
    return real("logUniform", name, low, high, true);
  }

  /** Returns an axis of the whole numbers from {@code low} to {@code high}, both included. */
  public static Axis integers(String name, int low, int high) {
    if (low > high) {
      throw new IllegalArgumentException(
          "\"%s\" has no values from %s to %s. Give the lower bound first."
              .formatted(name, low, high));
    }
    long size = (long) high - low + 1;
    return new Axis(
        "integers",
        name,
        List.of(low, high),
        (double) size,
        (bits, digits) -> low + Long.remainderUnsigned(bits, size));
  }

  /** Returns an axis of these values, each as likely as another. They must differ. */
  public static Axis choice(String name, Object... values) {
    return choice(name, Grid.spread(values));
  }

  /**
   * Like {@link #choice(String, Object...)}. A collection that is no list is sorted by its values'
   * text, since a set's order can differ from one JVM to the next.
   */
  public static Axis choice(String name, Collection<?> values) {
    List<String> given = Grid.pointsOf(name, values).stream().map(p -> p.get(name)).toList();
    Set<String> seen = new HashSet<>();
    for (String text : given) {
      if (!seen.add(text)) {
        throw new IllegalArgumentException(
            "\"%s\" has the value %s twice. Give each once: all are equally likely."
                .formatted(name, text));
      }
    }
    List<String> texts = values instanceof List ? given : given.stream().sorted().toList();
    return new Axis(
        "choice",
        name,
        texts,
        texts.size(),
        (bits, digits) -> texts.get((int) Long.remainderUnsigned(bits, texts.size())));
  }

  private static Axis real(String kind, String name, double low, double high, boolean log) {
    if (!Double.isFinite(low) || !Double.isFinite(high) || low >= high) {
      throw new IllegalArgumentException(
          "\"%s\" needs two finite bounds, the lower one first, and has %s and %s. For a single value, use Axis.choice."
              .formatted(name, low, high));
    }
    // StrictMath and BigDecimal give the same digits on every JVM. Math and Double.toString do not.
    DoubleUnaryOperator spread =
        log
            ? share -> StrictMath.exp(between(StrictMath.log(low), StrictMath.log(high), share))
            : share -> between(low, high, share);
    int placesOfRange =
        places(new BigDecimal(high).subtract(new BigDecimal(low), new MathContext(6)));
    Distribution rounded =
        (bits, extraDigits) -> {
          double drawn = spread.applyAsDouble((double) (bits >>> 11) * 0x1p-53);
          BigDecimal exact = new BigDecimal(Math.min(high, Math.max(low, drawn)));
          int places = log ? Math.max(placesOfRange, places(exact)) : placesOfRange;
          return round(exact, places + extraDigits, low, high);
        };
    return new Axis(kind, name, List.of(low, high), Double.POSITIVE_INFINITY, rounded);
  }

  private static double between(double low, double high, double share) {
    return low * (1 - share) + high * share;
  }

  /** Returns the decimal places that divide a positive number into 100 to 1,000 parts. */
  private static int places(BigDecimal number) {
    BigDecimal shortest = number.stripTrailingZeros();
    boolean powerOfTen = shortest.unscaledValue().bitLength() == 1;
    return DIGITS - (shortest.precision() - shortest.scale()) + (powerOfTen ? 1 : 0);
  }

  private static BigDecimal round(BigDecimal exact, int leastPlaces, double low, double high) {
    for (int places = leastPlaces; ; places++) {
      BigDecimal rounded = exact.setScale(places, RoundingMode.HALF_EVEN);
      double asRead = Double.parseDouble(rounded.toString());
      if (asRead >= low && asRead <= high) {
        return rounded.stripTrailingZeros();
      }
    }
  }

  String name() {
    return name;
  }

  /** Returns how many values there are, which for real numbers is infinite. */
  double size() {
    return size;
  }

  /**
   * Returns the value of the draw with this number. Each axis has a SplitMix64 sequence of its own,
   * which starts from the seed and the name. Changing any of this changes users' grids.
   */
  Object draw(long seed, long number, int extraDigits) {
    long start = mix(seed + GOLDEN_RATIO);
    for (int i = 0; i < name.length(); i++) {
      start = mix(start + GOLDEN_RATIO + name.charAt(i));
    }
    return distribution.value(mix(start + (number + 1) * GOLDEN_RATIO), extraDigits);
  }

  private static long mix(long state) {
    long bits = (state ^ (state >>> 30)) * 0xBF58476D1CE4E5B9L;
    bits = (bits ^ (bits >>> 27)) * 0x94D049BB133111EBL;
    return bits ^ (bits >>> 31);
  }

  @Override
  public boolean equals(Object other) {
    return other instanceof Axis that
        && kind.equals(that.kind)
        && name.equals(that.name)
        && arguments.equals(that.arguments);
  }

  @Override
  public int hashCode() {
    return List.of(kind, name, arguments).hashCode();
  }

  @Override
  public String toString() {
    return name + ": " + kind + " " + arguments;
  }
}
