package dev.berth;

import static dev.berth.Refusals.assertBadArgument;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.math.BigDecimal;
import java.util.List;
import java.util.Random;
import java.util.Set;
import org.junit.jupiter.api.Test;

class RandomGridTest {
  private static final Axis RATE = Axis.logUniform("lr", 1e-5, 1e-2);
  private static final Axis DROPOUT = Axis.uniform("dropout", 0, 0.5);
  private static final Axis LAYERS = Axis.integers("layers", 2, 8);
  private static final Axis WIDTH = Axis.choice("width", 32, 64, "wide");

  /** Users keep seeds in place of points, so these values must never change. */
  @Test
  void aSeedGivesTheseVeryPoints() {
    assertEquals(
        List.of(
            "lr=0.0000261,dropout=0.408,layers=2,width=32",
            "lr=0.00017,dropout=0.024,layers=7,width=32",
            "lr=0.00268,dropout=0.193,layers=4,width=64",
            "lr=0.000983,dropout=0.326,layers=4,width=64"),
        Grid.random(4, 42, RATE, DROPOUT, LAYERS, WIDTH).points().stream()
            .map(Point::name)
            .toList());
  }

  @Test
  void aLargerCountGivesTheSamePointsFirstAndAnotherSeedOthers() {
    for (Axis[] axes : List.of(new Axis[] {DROPOUT}, new Axis[] {LAYERS, WIDTH})) {
      assertEquals(
          Grid.random(15, 7, axes).points(), Grid.random(21, 7, axes).points().subList(0, 15));
      assertNotEquals(Grid.random(15, 7, axes), Grid.random(15, 8, axes));
    }
  }

  @Test
  void anotherAxisLeavesTheValuesOfTheRest() {
    assertEquals(
        values(Grid.random(10, 1, RATE, DROPOUT), "lr"),
        values(Grid.random(10, 1, WIDTH, DROPOUT, RATE), "lr"));
  }

  @Test
  void valuesHaveThreeDigitsAndAreSpreadAsTheAxisSays() {
    Grid grid = Grid.random(3000, 1, RATE, DROPOUT, LAYERS, WIDTH);

    for (Point point : grid) {
      assertTrue(new BigDecimal(point.get("lr")).precision() <= 3, point::name);
      assertTrue(new BigDecimal(point.get("dropout")).scale() <= 3, point::name);
    }
    assertEquals(1000, grid.filter(p -> p.getDouble("lr") < 1e-4).size(), 100);
    assertEquals(1000, grid.filter(p -> p.getDouble("lr") > 1e-3).size(), 100);
    assertEquals(600, grid.filter(p -> p.getDouble("dropout") < 0.1).size(), 80);
    assertEquals(
        500,
        grid.filter(p -> p.getDouble("lr") < 1e-4 && p.getDouble("dropout") < 0.25).size(),
        80);
    assertEquals(Set.of("2", "3", "4", "5", "6", "7", "8"), Set.copyOf(values(grid, "layers")));
    assertEquals(1000, grid.filter(p -> p.get("width").equals("wide")).size(), 100);
  }

  @Test
  void roundedValuesStayInsideAnyBounds() {
    Random random = new Random(1);
    for (int i = 0; i < 300; i++) {
      double low = Math.pow(10, random.nextDouble(-30, 30));
      double high = low * (1 + Math.pow(10, random.nextDouble(-12, 5)));
      Grid grid =
          Grid.random(30, i, Axis.logUniform("a", low, high), Axis.uniform("b", -high, -low));
      for (Point point : grid) {
        for (double value : List.of(point.getDouble("a"), -point.getDouble("b"))) {
          assertTrue(value >= low && value <= high, low + " " + high + " " + point);
        }
      }
    }
    Axis widest = Axis.uniform("x", -Double.MAX_VALUE, Double.MAX_VALUE);
    Axis allInts = Axis.integers("n", Integer.MIN_VALUE, Integer.MAX_VALUE);
    assertTrue(
        Grid.random(50, 1, widest, allInts).points().stream()
            .allMatch(p -> Double.isFinite(p.getDouble("x") + p.getInt("n"))));
  }

  @Test
  void pointsDifferThoughThereAreMoreThanThreeDigitsTellApart() {
    Grid grid = Grid.random(5000, 1, DROPOUT);

    assertEquals(5000, Set.copyOf(values(grid, "dropout")).size());
    assertEquals(1000, grid.filter(p -> p.getDouble("dropout") < 0.1).size(), 100);
  }

  @Test
  void aSmallSpaceCanBeDrawnWholeAndNoFurther() {
    assertEquals(21, Set.copyOf(Grid.random(21, 1, LAYERS, WIDTH).points()).size());
    assertBadArgument(() -> Grid.random(22, 1, LAYERS, WIDTH), "only 21 different points", "22");
    assertBadArgument(
        () -> Grid.random(100, 1, Axis.uniform("x", 1, Math.nextUp(1.0))), "different points");
  }

  @Test
  void combinesWithAndAndFilter() {
    Grid grid = Grid.random(5, 1, RATE).and("seed", 1, 2).filter(p -> p.getInt("seed") == 2);

    assertEquals(values(Grid.random(5, 1, RATE), "lr"), values(grid, "lr"));
    assertEquals(List.of("lr", "seed"), grid.names());
  }

  @Test
  void aChoiceTakesListsAndArraysAndSortsASet() {
    Axis expected = Axis.choice("n", 1, 2, 3);

    assertEquals(expected, Axis.choice("n", List.of(1, 2, 3)));
    assertEquals(expected, Axis.choice("n", (Object) new int[] {1, 2, 3}));
    assertEquals(expected, Axis.choice("n", Set.of(3, 1, 2)));
  }

  @Test
  void badAxesAndCountsAreRefused() {
    assertBadArgument(() -> Axis.logUniform("lr", -5, -2), "above 0", "exponents");
    assertBadArgument(() -> Axis.logUniform("lr", Double.NaN, 1), "finite");
    assertBadArgument(() -> Axis.uniform("x", 1, 0), "lower one first");
    assertBadArgument(() -> Axis.uniform("a=b", 0, 1), "a=b");
    assertBadArgument(() -> Axis.integers("n", 2, 1), "lower bound first");
    assertBadArgument(() -> Axis.choice("c"), "no values");
    assertBadArgument(() -> Axis.choice("c", 32, 64, 64), "value 64 twice. Give each once");
    assertBadArgument(() -> Grid.random(0, 1, RATE), "1 or more");
    assertBadArgument(() -> Grid.random(3, 1), "at least one axis");
    assertBadArgument(() -> Grid.random(3, 1, RATE, RATE), "\"lr\" is used twice");
    assertBadArgument(() -> Grid.random(100_001, 1, RATE), "100,000");
  }

  private static List<String> values(Grid grid, String name) {
    return grid.points().stream().map(point -> point.get(name)).toList();
  }
}
