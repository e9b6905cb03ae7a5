package dev.berth.internal.sweep;

import dev.berth.Point;
import dev.berth.RefusedException;
import dev.berth.Resources;
import dev.berth.internal.profile.SiteRules;
import dev.berth.internal.rundir.JobShape;
import dev.berth.internal.rundir.Workers;
import dev.berth.internal.submit.WorkerFiles;
import dev.berth.internal.text.Quantities;
import dev.berth.spi.Site;
import dev.berth.spi.Units;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;

/** Sizes the workers of a packed sweep, and refuses a point that none of them could run. */
final class Packing {
  private static final Map<String, Function<Resources, Optional<String>>> PLACEMENT =
      Map.of(
          "GPU model", Resources::gpuModel,
          "node", Resources::node,
          "partition", Resources::partition,
          "QOS", Resources::qos,
          "constraint", Resources::constraint,
          "account", Resources::account);

  private Packing() {}

  /**
   * Returns the workers under the site's rules. Where no CPUs or memory are named, a worker gets
   * what the points need to fill it, since a scheduler's default would leave its GPUs idle.
   */
  static Workers workers(Site site, Resources asked, int count, List<JobShape> shapes) {
    Resources worker = asked;
    List<Resources> points = shapes.stream().map(JobShape::resources).toList();
    if (asked.cpus().isEmpty()) {
      int cpus = 1;
      for (Resources point : points) {
        cpus =
            Math.max(
                cpus,
                cpus(point) * Math.max(1, point.gpus() == 0 ? 1 : asked.gpus() / point.gpus()));
      }
      worker = cpus > 1 ? worker.cpus(cpus) : worker;
    }
    long memory = 0;
    for (Resources point : points) {
      memory = Math.max(memory, point.memoryBytes().orElse(0) * Math.max(1, atOnce(worker, point)));
    }
    Resources usual = SiteRules.apply(site.profile(), worker, false);
    if (asked.memoryBytes().isEmpty() && memory > usual.memoryBytes().orElse(0)) {
      usual = usual.memory(Quantities.mebibytes(memory) + "M");
    }
    return new Workers(usual, count, 0);
  }

  /** Throws if the point cannot run in such a worker. */
  static void check(Resources worker, Point point, JobShape shape) {
    Resources asked = shape.resources();
    refuseMore(point, asked.gpus() > worker.gpus(), asked.gpus() + " GPUs", worker.gpus());
    refuseMore(point, cpus(asked) > cpus(worker), cpus(asked) + " CPUs", cpus(worker));
    refuseMore(point, asked.nodes() > 1, asked.nodes() + " nodes", 1);
    if (asked.memoryBytes().isPresent() && worker.memoryBytes().isPresent()) {
      long needs = asked.memoryBytes().getAsLong();
      long has = worker.memoryBytes().getAsLong();
      refuseMore(
          point, needs > has, Units.formatBytes(needs) + " of memory", Units.formatBytes(has));
    }
    if (asked.time().isPresent() && worker.time().isPresent()) {
      Duration needs = asked.time().get();
      Duration has = worker.time().get();
      refuseMore(point, needs.compareTo(has) > 0, Units.format(needs), Units.format(has));
    }
    PLACEMENT.forEach(
        (what, read) -> {
          Optional<String> wanted = read.apply(asked);
          if (wanted.isPresent() && !wanted.get().equalsIgnoreCase(read.apply(worker).orElse(""))) {
            throw onlyForWorkers(point, "the " + what + " \"" + wanted.get() + "\"");
          }
        });
    asked
        .options()
        .forEach(
            (scheduler, options) -> {
              if (!worker.options(scheduler).entrySet().containsAll(options.entrySet())) {
                throw onlyForWorkers(point, "the " + scheduler + " options " + options);
              }
            });
    if (shape.mail().isPresent()) {
      throw new RefusedException(
          "The point %s asks for mail, which a scheduler sends only for jobs of its own. Leave that out, or put it on a job that runs afterEnd(sweep)."
              .formatted(point));
    }
  }

  /** Throws unless all points wait for the same jobs, since it is their workers that wait. */
  static void checkDependencies(List<JobShape> shapes) {
    if (shapes.stream().map(JobShape::after).distinct().count() > 1) {
      throw new RefusedException(
          "The points of a packed sweep must all wait for the same jobs, since it is their workers that wait. Give each the same after(...) and afterEnd(...), or split the sweep.");
    }
  }

  /** Returns how many workers it takes to run {@code atOnce} points, up to the sweep's number. */
  static int workersFor(Workers asked, List<JobShape> shapes, int atOnce) {
    int each =
        shapes.stream().mapToInt(it -> atOnce(asked.resources(), it.resources())).min().orElse(1);
    return Math.min(asked.count(), (atOnce - 1) / Math.max(1, each) + 1);
  }

  /** Says so if that many workers would have GPUs idle from the start. */
  static Optional<String> aboutIdleGpus(
      Resources worker, int count, List<JobShape> shapes, int atOnce) {
    long busy =
        shapes.stream()
            .map(JobShape::resources)
            .mapToLong(it -> Math.min(atOnce, (long) count * atOnce(worker, it)) * it.gpus())
            .max()
            .orElse(0);
    long held = (long) count * worker.gpus();
    return busy >= held
        ? Optional.empty()
        : Optional.of(
            "its points can use only %d of their workers' %d GPUs at once. Check the points' GPUs, the workers' CPUs and memory, and maxParallel; a few points are better run without packed(...)."
                .formatted(busy, held));
  }

  /** Says so if a worker would go back to the queue after each point. */
  static Optional<String> aboutTime(Resources worker, List<JobShape> shapes) {
    List<Resources> points = shapes.stream().map(JobShape::resources).toList();
    Optional<Duration> usable = worker.time().map(time -> time.minus(WorkerFiles.margin(worker)));
    if (usable.isPresent()
        && points.stream()
            .flatMap(point -> point.time().stream())
            .anyMatch(time -> time.compareTo(usable.get()) >= 0)) {
      return Optional.of(
          "a point's time limit takes all of a worker's, so the point gets only %s, and a worker goes back to the queue after each round of points. Give the points a shorter time(...), or the worker a longer one."
              .formatted(Units.format(usable.get())));
    }
    return Optional.empty();
  }

  private static int atOnce(Resources worker, Resources point) {
    long most = cpus(worker) / cpus(point);
    most = point.gpus() == 0 ? most : Math.min(most, worker.gpus() / point.gpus());
    if (point.memoryBytes().isPresent() && worker.memoryBytes().isPresent()) {
      most = Math.min(most, worker.memoryBytes().getAsLong() / point.memoryBytes().getAsLong());
    }
    return (int) most;
  }

  private static int cpus(Resources resources) {
    return resources.cpus().orElse(1);
  }

  private static void refuseMore(Point point, boolean isMore, String needs, Object has) {
    if (isMore) {
      throw new RefusedException(
          "The point %s fits no worker: it asks for %s, and a worker has %s. Ask for less, or give packed(...) a larger worker in a new sweep."
              .formatted(point, needs, has));
    }
  }

  private static RefusedException onlyForWorkers(Point point, String what) {
    return new RefusedException(
        "The point %s asks for %s, and its workers do not. A point runs wherever a worker does, so set that on the resources in packed(...)."
            .formatted(point, what));
  }
}
