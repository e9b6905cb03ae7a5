package dev.berth;

import static dev.berth.Refusals.assertBadArgument;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.math.BigDecimal;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class GridTest {
  @Test
  void aStreamIsNotTakenForOneValue() {
    assertThrows(IllegalArgumentException.class, () -> Grid.of("seed", IntStream.range(0, 5)));
  }

  @Test
  void theLastNameVariesFastest() {
    Grid grid = Grid.of("lr", 1e-3, 1e-4).and("seed", List.of(1, 2));

    assertEquals(
        List.of("lr=0.001,seed=1", "lr=0.001,seed=2", "lr=0.0001,seed=1", "lr=0.0001,seed=2"),
        names(grid));
    assertEquals(List.of("lr", "seed"), grid.names());
  }

  @Test
  void combinesExplicitPointsProductsAndFilters() {
    Grid grid =
        Grid.of(Point.of("net", "small").and("batch", 64), Point.of("net", "big").and("batch", 8))
            .and("seed", new int[] {1, 2})
            .filter(point -> point.getInt("batch") > 8 || point.getInt("seed") == 1)
            .plus(Point.of("net", "huge").and("batch", 1).and("seed", 9));

    assertEquals(
        List.of(
            "net=small,batch=64,seed=1",
            "net=small,batch=64,seed=2",
            "net=big,batch=8,seed=1",
            "net=huge,batch=1,seed=9"),
        names(grid));
  }

  @Test
  void writesNumbersWithNoExponentAndLeavesTextAlone() {
    assertEquals(
        List.of("x=0.00003", "x=0.0001", "x=10000000", "x=1.0", "x=100", "x=1E-4", "x=NaN"),
        names(Grid.of("x", 3e-5, 1e-4f, 1e7, 1.0, new BigDecimal("1E+2"), "1E-4", Double.NaN)));
    Random random = new Random(4);
    for (int i = 0; i < 500; i++) {
      double value = random.nextGaussian() * Math.pow(10, random.nextInt(40) - 20);
      Point point = Point.of("x", value);
      assertFalse(point.get("x").contains("E"), point.name());
      assertEquals(value, point.getDouble("x"));
    }
  }

  @Test
  void aPointComesBackFromItsValues() {
    Point point = Point.of("b", 1).and("a", "x y");

    assertEquals(point, Point.of(point.values()));
    assertEquals("b=1,a=x y", Point.of(point.values()).name());
    assertEquals(point.hashCode(), Point.of("a", "x y").and("b", 1).hashCode());
  }

  @Test
  void refusesMistakes() {
    assertBadArgument(() -> Grid.of("lr", List.of()), "\"lr\" has no values");
    assertBadArgument(() -> Grid.of("lr", 1).and("lr", 2), "\"lr\" is used twice");
    assertBadArgument(() -> Grid.of("lr", 1e-3, 0.001), "lr=0.001 is there twice");
    assertBadArgument(() -> Grid.of("lr", 1).filter(point -> false), "empty");
    assertBadArgument(() -> Grid.of("lr", 1).plus(Point.of("seed", 1)), "same names");
    assertBadArgument(() -> Grid.of("a=b", 1), "a=b");
    assertBadArgument(() -> Point.of("lr", 1).and("seed", 2).get("sed"), "It has lr, seed");
    assertBadArgument(() -> Point.of("lr", 0.5).getInt("lr"), "not a whole number");
  }

  @Test
  void takesAHundredThousandPointsAndRefusesMoreBeforeExpanding() {
    Grid most = Grid.of("a", upTo(1_000)).and("b", upTo(100));

    assertEquals(most, Grid.of(most.points()));
    assertTrue(most.toString().endsWith("and 99980 more"));
    assertBadArgument(() -> most.and("c", upTo(50_000)), "5,000,000,000 points", "100,000");
    assertBadArgument(() -> most.plus(Point.of("a", -1).and("b", 0)), "100,001");
  }

  private static List<Integer> upTo(int end) {
    return IntStream.range(0, end).boxed().toList();
  }

  private static List<String> names(Grid grid) {
    return grid.points().stream().map(Point::name).toList();
  }
}
