package dev.berth.internal.sweep;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalInt;
import java.util.PriorityQueue;
import java.util.Queue;
import java.util.function.Function;
import java.util.stream.IntStream;

/**
 * Jobs of one shape for one call to the scheduler.
 *
 * @param maxParallel how many may run at once; empty if all may
 */
record ArrayPlan(List<String> names, OptionalInt maxParallel) {
  /**
   * Cuts jobs into as few arrays as the {@code largest} size allows, and shares among them the
   * number of jobs that may run at once. Arrays for which none is left are dropped.
   */
  static List<ArrayPlan> cut(
      List<String> names, Function<String, ?> shapeOf, int largest, int parallelism) {
    List<List<String>> groups = new ArrayList<>();
    Map<Object, List<String>> open = new LinkedHashMap<>();
    for (String name : names) {
      List<String> group = open.get(shapeOf.apply(name));
      if (group == null || group.size() >= largest) {
        if (groups.size() >= parallelism) {
          continue;
        }
        group = new ArrayList<>();
        groups.add(group);
        open.put(shapeOf.apply(name), group);
      }
      group.add(name);
    }
    int[] shares = share(groups, parallelism);
    List<ArrayPlan> arrays = new ArrayList<>();
    for (int i = 0; i < shares.length; i++) {
      boolean throttled = shares[i] < groups.get(i).size();
      arrays.add(
          new ArrayPlan(
              groups.get(i), throttled ? OptionalInt.of(shares[i]) : OptionalInt.empty()));
    }
    return arrays;
  }

  /** Gives each group one slot, and each further slot to the group that would finish last. */
  private static int[] share(List<List<String>> groups, int parallelism) {
    int[] shares = new int[groups.size()];
    Arrays.fill(shares, 1);
    Queue<Integer> neediest =
        new PriorityQueue<>(
            Comparator.comparingDouble((Integer i) -> (double) shares[i] / groups.get(i).size()));
    IntStream.range(0, shares.length).forEach(neediest::add);
    for (int left = parallelism - shares.length; left > 0 && !neediest.isEmpty(); ) {
      int i = neediest.remove();
      if (shares[i] < groups.get(i).size()) {
        shares[i]++;
        left--;
        neediest.add(i);
      }
    }
    return shares;
  }
}
