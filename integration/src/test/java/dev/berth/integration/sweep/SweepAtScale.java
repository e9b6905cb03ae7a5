package dev.berth.integration.sweep;

import static dev.berth.Berth.cpu;

import dev.berth.Cluster;
import dev.berth.Command;
import dev.berth.Grid;
import dev.berth.Job;
import dev.berth.JobSpec;
import dev.berth.JobState;
import dev.berth.Profile;
import dev.berth.Resources;
import dev.berth.Sweep;
import dev.berth.SweepSpec;
import dev.berth.testkit.Login;
import java.lang.management.ManagementFactory;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;

/**
 * Submits a sweep of held jobs to Slurm, watches it, runs its last point and cancels the rest. It
 * prints what that cost, a line of {@code NAME VALUE} for each figure. Its arguments are the
 * ssh_config of a test cluster, and the number of points.
 */
final class SweepAtScale {
  private static final Duration PATIENCE = Duration.ofMinutes(4);

  private static long lapStart;

  private SweepAtScale() {}

  public static void main(String[] arguments) {
    Profile profile = Profile.ssh(Login.ALIAS).sshConfig(Path.of(arguments[0])).scheduler("slurm");
    int points = Integer.parseInt(arguments[1]);
    Resources held = cpu(1).time("5m").option("slurm", "hold", "");
    Grid grid =
        Grid.of("lr", IntStream.range(0, points / 10).boxed().toList())
            .and("seed", 0, 1, 2, 3, 4, 5, 6, 7, 8, 9);
    try (Cluster cluster = Cluster.connect(profile)) {
      lapStart = System.nanoTime();
      Sweep sweep =
          cluster.submit(
              SweepSpec.of(
                  grid, p -> JobSpec.of(held, Command.of("echo", p.get("lr"), p.get("seed")))));
      lap("submit");

      long deadline = System.nanoTime() + PATIENCE.toNanos();
      while (sweep.counts().getOrDefault(JobState.HELD, 0) < points
          && System.nanoTime() < deadline) {
        LockSupport.parkNanos(20_000_000);
      }
      System.out.println("held " + sweep.counts().get(JobState.HELD));
      Job last = sweep.jobs().get(points - 1);
      last.releaseHold();
      System.out.println("last " + last.await(PATIENCE).stdout().strip());
      System.out.println("rows " + sweep.toString().lines().count());
      lap("watch");

      sweep.cancel();
      System.out.println("counts " + sweep.await(PATIENCE).counts());
      lap("cancel");

      System.gc();
      System.out.println(
          "heap-mb " + (ManagementFactory.getMemoryMXBean().getHeapMemoryUsage().getUsed() >> 20));
      System.out.println("threads " + ManagementFactory.getThreadMXBean().getPeakThreadCount());
      System.out.println(
          "cpu-ms " + ProcessHandle.current().info().totalCpuDuration().orElseThrow().toMillis());
      System.out.println("id " + sweep.id());
    }
  }

  private static void lap(String name) {
    System.out.println(name + "-ms " + (System.nanoTime() - lapStart) / 1_000_000);
    lapStart = System.nanoTime();
  }
}
