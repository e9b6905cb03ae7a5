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
import java.util.stream.IntStream;

/**
 * Jobs of one shape for one call to the scheduler.
 *
 * @param maxParallel how many may run at once; empty if all may
 */
record ArrayPlan(List<PointTry> slots, OptionalInt maxParallel) {
  int shape() {
    return slots.get(0).shape();
  }

  List<String> names() {
    return slots.stream().map(PointTry::name).toList();
  }

  /**
   * Cuts jobs into as few pieces as arrays of {@code largest} allow, and shares {@code lanes}, the
   * number that may run at once, among them. Pieces for which no lane is left are dropped.
   */
  static List<ArrayPlan> cut(List<PointTry> slots, int largest, int lanes) {
    List<List<PointTry>> groups = new ArrayList<>();
    Map<Integer, List<PointTry>> open = new LinkedHashMap<>();
    for (PointTry slot : slots) {
      List<PointTry> group = open.get(slot.shape());
      if (group == null || group.size() >= largest) {
        if (groups.size() >= lanes) {
          continue;
        }
        group = new ArrayList<>();
        groups.add(group);
        open.put(slot.shape(), group);
      }
      group.add(slot);
    }
    int[] shares = share(groups, lanes);
    return IntStream.range(0, groups.size())
        .mapToObj(
            i ->
                new ArrayPlan(
                    groups.get(i),
                    shares[i] < groups.get(i).size()
                        ? OptionalInt.of(shares[i])
                        : OptionalInt.empty()))
        .toList();
  }

  /** Gives each group a lane, and each further lane to the group that would finish last. */
  private static int[] share(List<List<PointTry>> groups, int lanes) {
    int[] shares = new int[groups.size()];
    Arrays.fill(shares, 1);
    Queue<Integer> neediest =
        new PriorityQueue<>(
            Comparator.comparingDouble((Integer i) -> (double) shares[i] / groups.get(i).size()));
    IntStream.range(0, shares.length).forEach(neediest::add);
    for (int left = lanes - shares.length; left > 0 && !neediest.isEmpty(); ) {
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
