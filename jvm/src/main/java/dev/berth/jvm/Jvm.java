package dev.berth.jvm;

import static java.util.Objects.requireNonNull;

import dev.berth.Cluster;
import dev.berth.Environment;
import dev.berth.JobSpec;
import dev.berth.Resources;
import dev.berth.jvm.internal.call.BatchCalls;
import dev.berth.jvm.internal.launch.JavaFinder;
import dev.berth.jvm.internal.launch.Launcher;
import dev.berth.jvm.internal.pool.ClusterPool;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * Runs this program's code on a cluster. It sends the classes, and brings a Java runtime if the
 * cluster has none that is new enough. Thread-safe; each fluent method returns a copy.
 */
public final class Jvm {
  private final Cluster cluster;
  private final JavaFinder java;
  private final List<String> options;
  private final Launcher launcher;

  private Jvm(Cluster cluster, JavaFinder java, List<String> options) {
    this.cluster = cluster;
    this.java = java;
    this.options = options;
    this.launcher = new Launcher(cluster, java, options);
  }

  /** Returns a way to run tasks on a cluster. It does no I/O. */
  public static Jvm on(Cluster cluster) {
    return new Jvm(requireNonNull(cluster), new JavaFinder(cluster, Optional.empty()), List.of());
  }

  /**
   * Runs tasks in an environment. If that has a Java of its own, tasks use it, and are refused if
   * it is too old for them.
   */
  public Jvm in(Environment environment) {
    return new Jvm(cluster, new JavaFinder(cluster, Optional.of(environment)), options);
  }

  /**
   * Adds options for the tasks' JVMs, one in each argument, such as {@code -Xmx8g}. They win over
   * the heap size and the count of CPUs that Berth sets from what was granted.
   */
  public Jvm options(String... more) {
    List<String> all = new ArrayList<>(options);
    for (String option : more) {
      all.add(Launcher.checkOption(option));
    }
    return new Jvm(cluster, java, List.copyOf(all));
  }

  /**
   * Submits a task as a batch job, exactly once, with its code and what it captures as they are
   * now.
   *
   * @throws IllegalArgumentException if the task, or a value that it uses, cannot be serialized
   * @throws dev.berth.ClusterException if no Java can be had for it, or as {@link
   *     Cluster#submit(JobSpec)} does
   */
  public <T extends @Nullable Object> Call<T> submit(Resources resources, Task<T> task) {
    return submit(resources, task, spec -> spec);
  }

  /**
   * Like {@link #submit(Resources, Task)}, with changes to the job, such as {@code spec ->
   * spec.name("train").resumable()}.
   *
   * @throws IllegalArgumentException if the change replaces the command's program or arguments, or
   *     the warning signal
   */
  public <T extends @Nullable Object> Call<T> submit(
      Resources resources, Task<T> task, UnaryOperator<JobSpec> change) {
    return new BatchCalls(cluster, launcher).submit(resources, task, change);
  }

  /**
   * Attaches to a task that any program submitted to this profile's work directory.
   *
   * @throws dev.berth.NotFoundException if there is no such job
   * @throws IllegalArgumentException if the id is an allocation's
   */
  public <T> Call<T> call(String id, Class<T> resultType) {
    return new BatchCalls(cluster, launcher).attach(id, resultType);
  }

  /**
   * Returns an executor on up to {@code allocations} allocations of one node each. Each runs a task
   * for each of its GPUs, or for each of its CPUs if it has no GPUs. This call does no I/O.
   *
   * @throws IllegalArgumentException if {@code allocations} is below 1, or the resources have
   *     several nodes
   */
  public Pool pool(Resources resources, int allocations) {
    return new ClusterPool(cluster, launcher, resources, allocations);
  }

  @Override
  public String toString() {
    return "Java on "
        + cluster.profile().name()
        + java.environment().map(environment -> " in " + environment).orElse("")
        + (options.isEmpty() ? "" : " with " + String.join(" ", options));
  }
}
