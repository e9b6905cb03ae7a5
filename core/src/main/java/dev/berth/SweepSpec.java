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

  private SweepSpec(
      Grid grid,
      Function<Point, JobSpec> jobs,
      String name,
      @Nullable String key,
      OptionalInt maxParallel) {
    this.grid = grid;
    this.jobs = jobs;
    this.name = name;
    this.key = key;
    this.maxParallel = maxParallel;
  }

  /**
   * Returns a sweep that runs {@code jobs.apply(point)} for each point. The function is called once
   * a point, before anything is submitted. Each job takes its point's name, and may have no key.
   */
  public static SweepSpec of(Grid grid, Function<Point, JobSpec> jobs) {
    return new SweepSpec(
        requireNonNull(grid), requireNonNull(jobs), "sweep", null, OptionalInt.empty());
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
    return new SweepSpec(grid, jobs, Words.label("name", name), key, maxParallel);
  }

  /** Returns the name; by default {@code sweep}. */
  public String name() {
    return name;
  }

  /** Makes submitting repeatable, like {@link JobSpec#key(String)}. */
  public SweepSpec key(String key) {
    return new SweepSpec(grid, jobs, name, Words.label("key", key), maxParallel);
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
    return new SweepSpec(grid, jobs, name, key, OptionalInt.of(count));
  }

  /** Returns how many points may run at once. */
  public OptionalInt maxParallel() {
    return maxParallel;
  }

  private List<Object> parts() {
    return List.of(grid, jobs, name, key(), maxParallel);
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
