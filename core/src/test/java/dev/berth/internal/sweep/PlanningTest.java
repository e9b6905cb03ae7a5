package dev.berth.internal.sweep;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.berth.internal.util.Clock;
import java.time.Duration;
import java.util.List;
import java.util.OptionalInt;
import java.util.Random;
import java.util.function.IntUnaryOperator;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class PlanningTest {
  @Test
  void sharesLanesByTheWorkInEachCall() {
    List<ArrayPlan> pieces = ArrayPlan.cut(slots(2500, point -> 0), 1001, 10);

    assertEquals(List.of(1001, 1001, 498), pieces.stream().map(it -> it.slots().size()).toList());
    assertEquals(
        List.of(OptionalInt.of(4), OptionalInt.of(4), OptionalInt.of(2)),
        pieces.stream().map(ArrayPlan::maxParallel).toList());
  }

  @Test
  void piecesKeepToEveryLimitAndWasteNoLane() {
    Random random = new Random(7);
    for (int round = 0; round < 2000; round++) {
      int shapes = 1 + random.nextInt(4);
      List<PointTry> slots = slots(1 + random.nextInt(60), point -> random.nextInt(shapes));
      int largest = 1 + random.nextInt(20);
      int lanes = random.nextBoolean() ? Integer.MAX_VALUE : 1 + random.nextInt(30);

      List<ArrayPlan> pieces = ArrayPlan.cut(slots, largest, lanes);

      List<PointTry> taken = pieces.stream().flatMap(piece -> piece.slots().stream()).toList();
      assertEquals(taken.size(), taken.stream().distinct().count());
      assertTrue(taken.size() == slots.size() || pieces.size() == lanes);
      assertEquals(
          Math.min(lanes, slots.size()),
          pieces.stream().mapToInt(it -> it.maxParallel().orElse(it.slots().size())).sum());
      for (ArrayPlan piece : pieces) {
        assertTrue(piece.slots().size() <= largest);
        assertTrue(piece.slots().stream().allMatch(slot -> slot.shape() == piece.shape()));
      }
    }
  }

  @Test
  void findsAnyUnknownCapInFewCallsAndThenRefillsWithoutARefusal() {
    for (int cap = 0; cap < 1000; cap++) {
      LearnedJobLimit ceiling = new LearnedJobLimit(Clock.SYSTEM, Duration.ofMinutes(10));
      int live = 0;
      int calls = 0;
      for (int offer = 1000; offer > 0; offer = ceiling.room(live, 1000 - live)) {
        calls++;
        if (live + offer > cap) {
          ceiling.refused(live, offer);
        } else {
          live += offer;
          ceiling.took(live);
        }
      }

      assertEquals(cap, live);
      assertTrue(calls <= 15, calls + " calls for a cap of " + cap);
      assertEquals(cap / 2, ceiling.room(cap - cap / 2, 1000));
    }
  }

  private static List<PointTry> slots(int count, IntUnaryOperator shapes) {
    return IntStream.range(0, count)
        .mapToObj(i -> new PointTry(i, 0, shapes.applyAsInt(i)))
        .toList();
  }
}
