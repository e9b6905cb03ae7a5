package dev.berth.examples.bench;

import static dev.berth.Berth.cpu;
import static dev.berth.examples.bench.Rig.seconds;

import dev.berth.Allocation;
import dev.berth.Cluster;
import dev.berth.Profile;
import dev.berth.Resources;
import dev.berth.examples.bench.Rig.Medians;
import dev.berth.jvm.Jvm;
import dev.berth.jvm.Pool;
import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.stream.IntStream;

/** Empty Java tasks in a pool, on Slurm. */
final class PoolRows {
  private static final Resources WORKER = cpu(2).memory("1G").time("10m");
  private static final int RUNS = 20;

  private PoolRows() {}

  static void speed(Rig rig) {
    int tasks = rig.quick ? 100 : 10_000;
    try (Allocation node = rig.berth.allocate(WORKER);
        Pool pool = Jvm.on(rig.berth).pool(WORKER, 1)) {
      Runnable run = () -> node.run("/bin/true").orThrow();
      check(submit(pool, 1));
      Medians each =
          rig.race(
              5,
              () -> seconds(() -> check(submit(pool, tasks))) / tasks,
              () -> seconds(() -> IntStream.range(0, RUNS).forEach(i -> run.run())) / RUNS);
      Report.ratio(rig, "an empty task, of " + tasks, each, 1.0 / 50, "50x the rate of node.run");
      Report.atLeast(rig, "  tasks a second", 1 / each.berth(), 2000);
      if (!rig.delay.isZero()) {
        Medians one = rig.race(61, () -> seconds(() -> check(submit(pool, 1))), () -> seconds(run));
        Report.figure(
            rig, "  one task, in round trips", 1e9 * one.berth() / rig.delay.toNanos(), 1.2);
      }
    }
  }

  /** Starts {@link #main} with a small heap. */
  static void scale(Rig rig) {
    int tasks = rig.quick ? 1000 : 100_000;
    String output =
        Rig.java(PoolRows.class, rig.login.sshConfig().toString(), Integer.toString(tasks));
    List<Double> figures = output.lines().map(Double::valueOf).toList();
    Report.figure(rig, tasks + " tasks: heap held, in MB", figures.get(0), 128);
    Report.figure(rig, "  threads, over those for 1000", figures.get(2) - figures.get(1), 0);
    String jobs = rig.login.exec("sacct --noheader --allocations --format=jobid");
    Report.figure(rig, "  jobs for 2 workers", (double) jobs.lines().count(), 2);
  }

  /** Takes an ssh_config and a count. All tasks are submitted before the first worker is ready. */
  public static void main(String[] arguments) {
    Profile profile = Profile.ssh("cluster").sshConfig(Path.of(arguments[0])).scheduler("slurm");
    ThreadMXBean threads = ManagementFactory.getThreadMXBean();
    try (Cluster cluster = Cluster.connect(profile);
        Pool pool = Jvm.on(cluster).pool(WORKER, 2)) {
      List<Future<Integer>> all = submit(pool, Integer.parseInt(arguments[1]));
      System.gc();
      System.out.println(ManagementFactory.getMemoryMXBean().getHeapMemoryUsage().getUsed() / 1e6);
      check(all);
      threads.resetPeakThreadCount();
      check(submit(pool, 1000));
      System.out.println(threads.getPeakThreadCount());
      check(submit(pool, all.size()));
      System.out.println(threads.getPeakThreadCount());
    }
  }

  private static List<Future<Integer>> submit(Pool pool, int count) {
    return IntStream.range(0, count).mapToObj(i -> pool.submit(() -> i)).toList();
  }

  private static void check(List<Future<Integer>> futures) {
    try {
      for (int i = 0; i < futures.size(); i++) {
        if (futures.get(i).get() != i) {
          throw new IllegalStateException("Task " + i + " gave " + futures.get(i).get());
        }
      }
    } catch (InterruptedException | ExecutionException e) {
      throw new IllegalStateException(e);
    }
  }
}
