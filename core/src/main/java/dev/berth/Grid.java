package dev.berth;

import dev.berth.internal.text.Limits;
import java.lang.reflect.Array;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.HashSet;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.IntStream;

/**
 * The points of a sweep, in order: a product of named values, explicit points, or random ones. The
 * name added last varies fastest. Immutable.
 *
 * <p>A grid has from 1 to 100,000 points, no two equal, all with the same names. A call that would
 * break this throws {@link IllegalArgumentException}.
 */
public final class Grid implements Iterable<Point> {
  private static final int MAX_POINTS = 100_000;
  private static final int MAX_VALUES = 5_000_000;
  private static final int MAX_TEXT = 128 << 20;
  private static final int POINTS_SHOWN = 20;
  private static final int MOST_EXTRA_DIGITS = 6;
  private static final int DRAWS_PER_POINT = 40;

  private final List<Point> points;

  private Grid(List<Point> points) {
    this.points = points;
  }

  /** Returns a grid with one point for each value. {@link Point} says how values become text. */
  public static Grid of(String name, Object... values) {
    return of(name, spread(values));
  }

  /** Returns a grid with one point for each value, in the collection's order. */
  public static Grid of(String name, Collection<?> values) {
    return of(pointsOf(name, values));
  }

  static List<Point> pointsOf(String name, Collection<?> values) {
    if (values.isEmpty()) {
      throw new IllegalArgumentException(
          "\"" + name + "\" has no values, so the grid would be empty. Give it at least one.");
    }
    checkSize(values.size());
    // Check the size one value at a time first, since a number's text can be very long.
    long bytes = 0;
    for (Object value : values) {
      bytes += bytes(Point.of(name, value));
      checkContent(0, bytes);
    }
    return values.stream().map(value -> Point.of(name, value)).toList();
  }

  /** Returns a grid of just these points. */
  public static Grid of(Point... points) {
    return of(Arrays.asList(points));
  }

  /** Returns a grid of just these points. */
  public static Grid of(List<Point> points) {
    if (points.isEmpty()) {
      throw new IllegalArgumentException("A grid needs at least one point.");
    }
    checkSize(points.size());
    Point first = points.get(0);
    checkContent((long) points.size() * first.values().size(), bytes(points));
    Set<Point> seen = new HashSet<>();
    for (Point point : points) {
      if (!point.values().keySet().equals(first.values().keySet())) {
        throw new IllegalArgumentException(
            "All points need the same names, and " + point + " differs from " + first + ".");
      }
      if (!seen.add(point)) {
        throw new IllegalArgumentException(
            "The point " + point + " is there twice. To repeat a run, add a name such as seed.");
      }
    }
    return new Grid(List.copyOf(points));
  }

  /**
   * Returns {@code count} different points, drawn at random. The same seed and axes give the same
   * points on every JVM and in every release, and a larger count gives the same points first.
   *
   * @throws IllegalArgumentException if the axes have fewer than {@code count} combinations, two of
   *     them share a name, or there are none
   */
  public static Grid random(int count, long seed, Axis... axes) {
    checkRandom(count, axes);
    Set<Point> drawn = new LinkedHashSet<>();
    boolean real = Arrays.stream(axes).anyMatch(axis -> Double.isInfinite(axis.size()));
    long bytes = 0;
    for (long number = 0; drawn.size() < count; number++) {
      // Drawing all of n combinations takes about n ln n draws, far fewer than this.
      if (number > DRAWS_PER_POINT * (count + 100L)) {
        throw tooFew(count, drawn.size());
      }
      // Drawing again in place of adding digits would thin out the values that are likeliest.
      for (int digits = 0; digits <= (real ? MOST_EXTRA_DIGITS : 0); digits++) {
        Point point = draw(axes, seed, number, digits);
        if (drawn.add(point)) {
          bytes += bytes(point);
          checkContent(0, bytes);
          break;
        }
      }
    }
    return new Grid(List.copyOf(drawn));
  }

  private static void checkRandom(int count, Axis[] axes) {
    if (count < 1 || axes.length == 0) {
      throw new IllegalArgumentException(
          "A random grid needs a count of 1 or more, and at least one axis, such as Axis.uniform(\"dropout\", 0, 0.5).");
    }
    checkSize(count);
    checkContent((long) count * axes.length, 0);
    double combinations = Arrays.stream(axes).mapToDouble(Axis::size).reduce(1, (a, b) -> a * b);
    if (combinations < count) {
      throw tooFew(count, (long) combinations);
    }
  }

  private static Point draw(Axis[] axes, long seed, long number, int extraDigits) {
    Map<String, Object> values = new LinkedHashMap<>();
    for (Axis axis : axes) {
      if (values.put(axis.name(), axis.draw(seed, number, extraDigits)) != null) {
        throw Point.usedTwice(axis.name());
      }
    }
    return Point.of(values);
  }

  private static IllegalArgumentException tooFew(int count, long combinations) {
    return new IllegalArgumentException(
        String.format(
            Locale.ROOT,
            "These axes have only %,d different points, and the count is %,d. Lower it, widen an axis, or repeat the points with and(\"seed\", ...).",
            combinations,
            count));
  }

  /** Returns each of this grid's points combined with each value of a new name. */
  public Grid and(String name, Object... values) {
    return and(of(name, values));
  }

  /** Returns each of this grid's points combined with each value of a new name. */
  public Grid and(String name, Collection<?> values) {
    checkSize((long) size() * values.size());
    return and(of(name, values));
  }

  /** Returns each of this grid's points combined with each point of a grid with other names. */
  public Grid and(Grid other) {
    checkSize((long) size() * other.size());
    checkContent(
        (long) size() * other.size() * (names().size() + other.names().size()),
        bytes(points) * other.size() + bytes(other.points) * size());
    List<Point> product = new ArrayList<>();
    for (Point left : points) {
      for (Point right : other.points) {
        product.add(left.and(right));
      }
    }
    return new Grid(List.copyOf(product));
  }

  /** Returns this grid with more points at its end. */
  public Grid plus(Point... more) {
    List<Point> all = new ArrayList<>(points);
    all.addAll(Arrays.asList(more));
    return of(all);
  }

  /** Returns the points that pass a test, which runs now, once for each. */
  public Grid filter(Predicate<? super Point> keep) {
    List<Point> kept = points.stream().filter(keep).toList();
    if (kept.isEmpty()) {
      throw new IllegalArgumentException(
          "The filter keeps none of the " + size() + " points, so the grid would be empty.");
    }
    return new Grid(kept);
  }

  /** Returns the points in order. */
  public List<Point> points() {
    return points;
  }

  /** Returns the names that every point has, in the order they were given. */
  public List<String> names() {
    return List.copyOf(points.get(0).values().keySet());
  }

  /** Returns the number of points. */
  public int size() {
    return points.size();
  }

  @Override
  public Iterator<Point> iterator() {
    return points.iterator();
  }

  /** Java passes an int[] or a double[] as one argument, where its items are meant. */
  static List<?> spread(Object[] values) {
    if (values.length == 1 && values[0] != null && values[0].getClass().isArray()) {
      int length = Array.getLength(values[0]);
      checkSize(length);
      return IntStream.range(0, length).mapToObj(i -> Array.get(values[0], i)).toList();
    }
    return Arrays.asList(values);
  }

  private static void checkSize(long size) {
    if (size > MAX_POINTS) {
      throw new IllegalArgumentException(
          String.format(
              Locale.ROOT,
              "This grid would have %,d points, and %,d is the most. Use fewer values, filter before the last and(...), or split the sweep.",
              size,
              MAX_POINTS));
    }
  }

  private static void checkContent(long values, long bytes) {
    String advice = "Keep what all points share in a file, or split the sweep.";
    if (values > MAX_VALUES) {
      throw new IllegalArgumentException(
          String.format(
              Locale.ROOT,
              "This grid's points would have %,d values in all, and %,d is the most. %s",
              values,
              MAX_VALUES,
              advice));
    }
    Limits.check("The text of this grid's names and values", bytes, MAX_TEXT, advice);
  }

  /** Stops counting at the limit, since many points may share one long value. */
  private static long bytes(List<Point> points) {
    long bytes = 0;
    for (Iterator<Point> rest = points.iterator(); rest.hasNext() && bytes <= MAX_TEXT; ) {
      bytes += bytes(rest.next());
    }
    return bytes;
  }

  private static long bytes(Point point) {
    return point.values().entrySet().stream()
        .mapToLong(value -> Limits.bytes(value.getKey()) + Limits.bytes(value.getValue()))
        .sum();
  }

  @Override
  public boolean equals(Object other) {
    return other instanceof Grid that && points.equals(that.points);
  }

  @Override
  public int hashCode() {
    return points.hashCode();
  }

  /** Gives the size and the first 20 points. */
  @Override
  public String toString() {
    StringBuilder text =
        new StringBuilder("Grid of " + size() + (size() == 1 ? " point" : " points"));
    points.stream().limit(POINTS_SHOWN).forEach(point -> text.append("\n  ").append(point));
    return text + (size() > POINTS_SHOWN ? "\n  and " + (size() - POINTS_SHOWN) + " more" : "");
  }
}
