package dev.berth.internal.sweep;

import dev.berth.Resources;
import dev.berth.internal.rundir.JobShape;
import dev.berth.internal.rundir.RunSpec;
import dev.berth.internal.rundir.Workers;
import dev.berth.internal.submit.BatchRequest;
import dev.berth.internal.submit.WorkerFiles.Group;
import dev.berth.spi.Site;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.PriorityQueue;
import java.util.Queue;
import java.util.function.Function;
import java.util.stream.IntStream;

/**
 * Jobs for one call to the scheduler. They have one shape, unless they are packed.
 *
 * @param maxParallel how many may run at once; empty if all may
 * @param workers set if they are packed
 */
record ArrayPlan(List<String> names, OptionalInt maxParallel, Optional<Workers> workers) {
  /** Returns how many jobs the scheduler gets. */
  int jobs() {
    return workers.map(Workers::count).orElse(names.size());
  }

  /**
   * Deals points out to workers. They take one call, unless they are more than the {@code largest}
   * array. There must be at least as many points as workers, and room for as many to run at once.
   */
  static List<ArrayPlan> pack(List<String> names, Workers workers, int largest, int parallelism) {
    List<ArrayPlan> arrays = new ArrayList<>();
    long all = workers.count();
    for (long first = 0, end; first < all; first = end) {
      end = Math.min(all, first + largest);
      List<String> part =
          names.subList((int) (names.size() * first / all), (int) (names.size() * end / all));
      int share = (int) (parallelism * end / all - parallelism * first / all);
      arrays.add(
          new ArrayPlan(
              part,
              share < part.size() ? OptionalInt.of(share) : OptionalInt.empty(),
              Optional.of(new Workers(workers.resources(), (int) (end - first), workers.round()))));
    }
    return arrays;
  }

  /**
   * Returns the request for a packed plan, with like points together. The largest come first, so
   * that the small ones fill the gaps.
   */
  BatchRequest packedRequest(
      Site site,
      RunSpec sweep,
      int number,
      Function<String, JobShape> shapeOf,
      Function<String, Optional<String>> changeOf) {
    Map<Object, Group> groups = new LinkedHashMap<>();
    for (String name : names) {
      JobShape shape = shapeOf.apply(name);
      Optional<String> change = changeOf.apply(name);
      groups
          .computeIfAbsent(
              List.of(shape, change), key -> new Group(shape, change, new ArrayList<>()))
          .points()
          .add(name);
    }
    Comparator<Resources> size =
        Comparator.<Resources>comparingInt(Resources::gpus)
            .thenComparingInt(resources -> resources.cpus().orElse(1))
            .thenComparing(resources -> resources.time().orElse(Duration.ZERO));
    List<Group> sorted =
        groups.values().stream()
            .sorted(Comparator.comparing(group -> group.shape().resources(), size.reversed()))
            .toList();
    return BatchRequest.packed(site, sweep, number, workers.orElseThrow(), sorted, maxParallel);
  }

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
              groups.get(i),
              throttled ? OptionalInt.of(shares[i]) : OptionalInt.empty(),
              Optional.empty()));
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
