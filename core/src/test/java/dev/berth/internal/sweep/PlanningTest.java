package dev.berth.internal.sweep;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.berth.Resources;
import dev.berth.internal.rundir.Workers;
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
  void sharesMaxParallelByTheWorkInEachArray() {
    List<ArrayPlan> arrays = ArrayPlan.cut(names(2500, point -> 0), PlanningTest::shape, 1001, 10);

    assertEquals(List.of(1001, 1001, 498), arrays.stream().map(it -> it.names().size()).toList());
    assertEquals(
        List.of(OptionalInt.of(4), OptionalInt.of(4), OptionalInt.of(2)),
        arrays.stream().map(ArrayPlan::maxParallel).toList());
  }

  @Test
  void everyPointGoesToOneBatchOfWorkersAndEveryWorkerHasAPointAndASlot() {
    Random random = new Random(11);
    for (int round = 0; round < 2000; round++) {
      List<String> names = names(1 + random.nextInt(60), point -> 0);
      int parallelism = random.nextBoolean() ? Integer.MAX_VALUE : 1 + random.nextInt(30);
      int count = 1 + random.nextInt(Math.min(names.size(), parallelism));
      int largest = 1 + random.nextInt(20);

      List<ArrayPlan> arrays =
          ArrayPlan.pack(names, new Workers(Resources.none(), count, 0), largest, parallelism);

      assertEquals(names, arrays.stream().flatMap(array -> array.names().stream()).toList());
      assertEquals(count, arrays.stream().mapToInt(ArrayPlan::jobs).sum());
      assertEquals((count + largest - 1) / largest, arrays.size());
      int atOnce = 0;
      for (ArrayPlan array : arrays) {
        int slots = array.maxParallel().orElse(array.names().size());
        assertTrue(array.jobs() <= Math.min(largest, slots) && slots <= array.names().size());
        atOnce += slots;
      }
      assertTrue(atOnce <= parallelism);
    }
  }

  @Test
  void arraysKeepToEveryLimitAndUseAllOfMaxParallel() {
    Random random = new Random(7);
    for (int round = 0; round < 2000; round++) {
      int shapes = 1 + random.nextInt(4);
      List<String> names = names(1 + random.nextInt(60), point -> random.nextInt(shapes));
      int largest = 1 + random.nextInt(20);
      int parallelism = random.nextBoolean() ? Integer.MAX_VALUE : 1 + random.nextInt(30);

      List<ArrayPlan> arrays = ArrayPlan.cut(names, PlanningTest::shape, largest, parallelism);

      List<String> taken = arrays.stream().flatMap(array -> array.names().stream()).toList();
      assertEquals(taken.size(), taken.stream().distinct().count());
      assertTrue(taken.size() == names.size() || arrays.size() == parallelism);
      assertEquals(
          Math.min(parallelism, names.size()),
          arrays.stream().mapToInt(it -> it.maxParallel().orElse(it.names().size())).sum());
      for (ArrayPlan array : arrays) {
        assertTrue(array.names().size() <= largest);
        assertTrue(
            array.names().stream().allMatch(name -> shape(name) == shape(array.names().get(0))));
      }
    }
  }

  @Test
  void findsAnyUnknownCapInFewCallsAndThenRefillsWithoutARefusal() {
    for (int cap = 0; cap < 1000; cap++) {
      LearnedJobLimit limit = new LearnedJobLimit(Clock.SYSTEM, Duration.ofMinutes(10));
      int live = 0;
      int calls = 0;
      for (int offer = 1000; offer > 0; offer = limit.room(live, 1000 - live)) {
        calls++;
        if (live + offer > cap) {
          limit.refused(live, offer);
        } else {
          live += offer;
          limit.took(live);
        }
      }

      assertEquals(cap, live);
      assertTrue(calls <= 15, calls + " calls for a cap of " + cap);
      assertEquals(cap / 2, limit.room(cap - cap / 2, 1000));
    }
  }

  /** Returns names that start with the job's shape. */
  private static List<String> names(int count, IntUnaryOperator shapes) {
    return IntStream.range(0, count).mapToObj(i -> shapes.applyAsInt(i) + "/" + i).toList();
  }

  private static int shape(String name) {
    return name.charAt(0);
  }
}
