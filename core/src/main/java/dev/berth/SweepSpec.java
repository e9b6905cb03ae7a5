package dev.berth;

import static java.util.Objects.requireNonNull;

import dev.berth.internal.text.Words;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** A sweep to submit. Immutable: each fluent method returns a copy. */
public final class SweepSpec {
  private final Grid grid;
  private final Function<Point, JobSpec> jobs;
  private final String name;
  private final @Nullable String key;
  private final OptionalInt maxParallel;
  private final @Nullable Resources worker;
  private final int workers;

  private SweepSpec(
      Grid grid,
      Function<Point, JobSpec> jobs,
      String name,
      @Nullable String key,
      OptionalInt maxParallel,
      @Nullable Resources worker,
      int workers) {
    this.grid = grid;
    this.jobs = jobs;
    this.name = name;
    this.key = key;
    this.maxParallel = maxParallel;
    this.worker = worker;
    this.workers = workers;
  }

  /**
   * Returns a sweep that runs {@code jobs.apply(point)} for each point. The function is called once
   * a point, before anything is submitted. Each job takes its point's name, and may have no key.
   */
  public static SweepSpec of(Grid grid, Function<Point, JobSpec> jobs) {
    return new SweepSpec(
        requireNonNull(grid), requireNonNull(jobs), "sweep", null, OptionalInt.empty(), null, 0);
  }

  /** Returns the grid. */
  public Grid grid() {
    return grid;
  }

  /** Returns the job for one point. */
  public JobSpec jobFor(Point point) {
    return jobs.apply(point);
  }

  /** Sets the name. The scheduler sees its letters and digits, followed by the sweep's id. */
  public SweepSpec name(String name) {
    return new SweepSpec(grid, jobs, Words.label("name", name), key, maxParallel, worker, workers);
  }

  /** Returns the name; by default {@code sweep}. */
  public String name() {
    return name;
  }

  /** Makes submitting repeatable, like {@link JobSpec#key(String)}. */
  public SweepSpec key(String key) {
    return new SweepSpec(grid, jobs, name, Words.label("key", key), maxParallel, worker, workers);
  }

  /** Returns the key. */
  public Optional<String> key() {
    return Optional.ofNullable(key);
  }

  /**
   * Lets at most this many points run at once. A sweep that takes several scheduler calls shares
   * the number among them; if there are more calls than that, it {@link Sweep#needsClient() needs a
   * client}.
   */
  public SweepSpec maxParallel(int count) {
    if (count < 1) {
      throw new IllegalArgumentException("maxParallel must be 1 or more, not " + count + ".");
    }
    return new SweepSpec(grid, jobs, name, key, OptionalInt.of(count), worker, workers);
  }

  /** Returns how many points may run at once. */
  public OptionalInt maxParallel() {
    return maxParallel;
  }

  /**
   * Runs the points inside up to {@code count} scheduler jobs of the size {@code worker}, as many
   * at once as fit in each. It suits short points, and needs no client.
   *
   * <p>Each point is still a {@link Job}. Its own resources say how many of a worker's CPUs and
   * GPUs it gets, how much of its memory, and how long it may run. A point whose worker is stopped
   * runs again, in 3 attempts at most unless it is {@link JobSpec#resumable(int) resumable}. A
   * point that fits no worker makes {@code submit} throw a {@link RefusedException}.
   *
   * @throws IllegalArgumentException if {@code count} is below 1, or a worker has several nodes
   */
  public SweepSpec packed(Resources worker, int count) {
    if (count < 1) {
      throw new IllegalArgumentException(
          "A packed sweep needs 1 worker or more, not " + count + ".");
    }
    if (worker.nodes() > 1) {
      throw new IllegalArgumentException(
          "A worker has one node, and this asks for %d. Ask for more workers instead."
              .formatted(worker.nodes()));
    }
    return new SweepSpec(grid, jobs, name, key, maxParallel, worker, count);
  }

  /** Returns the size of a worker, if the sweep is {@link #packed packed}. */
  public Optional<Resources> workerResources() {
    return Optional.ofNullable(worker);
  }

  /** Returns the most workers that it gets, if the sweep is {@link #packed packed}. */
  public OptionalInt workerCount() {
    return worker == null ? OptionalInt.empty() : OptionalInt.of(workers);
  }

  private List<Object> parts() {
    return List.of(grid, jobs, name, key(), maxParallel, workerResources(), workers);
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof SweepSpec spec && parts().equals(spec.parts());
  }

  @Override
  public int hashCode() {
    return parts().hashCode();
  }

  @Override
  public String toString() {
    return name + " over " + grid;
  }
}
