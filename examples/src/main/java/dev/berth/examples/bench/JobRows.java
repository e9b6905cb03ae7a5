package dev.berth.examples.bench;

import static dev.berth.Berth.cpu;
import static dev.berth.examples.bench.Rig.seconds;

import dev.berth.Grid;
import dev.berth.JobResult;
import dev.berth.JobSpec;
import dev.berth.Resources;
import dev.berth.Sweep;
import dev.berth.SweepSpec;
import dev.berth.examples.bench.Rig.Medians;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ThreadLocalRandom;
import java.util.stream.IntStream;

/** Submitting jobs and waiting for them, on Slurm. */
final class JobRows {
  private static final Resources SMALL = cpu(1).time("10m");

  /** Jobs that stay queued, so that starting them takes no time from the next trial. */
  static final Resources LATER = SMALL.option("slurm", "begin", "now+1hour");

  private static final String SBATCH = "sbatch --parsable --time=10 --output=/dev/null ";
  private static final String SBATCH_LATER = SBATCH + "--begin=now+1hour --wrap=true";

  private JobRows() {}

  static void submit(Rig rig) {
    if (!rig.delay.isZero()) {
      Medians medians =
          rig.race(
              21,
              () -> seconds(() -> rig.berth.submit(LATER, "true")),
              () -> seconds(() -> rig.ssh(SBATCH_LATER)));
      Report.ratio(rig, "submit one job", medians, 1, "no slower than ssh + sbatch");
    }
  }

  /** A job's last act is to read the clock, which the containers share with this machine. */
  static void await(Rig rig) {
    Medians medians =
        rig.race(
            9,
            () -> {
              JobResult done = rig.berth.submit(SMALL, shortJob()).await();
              return since(Instant.now(), done.stdout());
            },
            () -> {
              String id = rig.ssh(SBATCH + "--wrap='" + shortJob() + " >ended'");
              while (!rig.ssh("squeue --noheader --jobs=" + id).isEmpty()) {
                Rig.pause(Duration.ofSeconds(1));
              }
              return since(Instant.now(), rig.login.exec("cat ended"));
            });
    Report.ratio(
        rig, "a job's end to await returning", medians, 0.5, "half of polling squeue each second");
    Report.figure(rig, "  in seconds", medians.berth(), 0.25);
  }

  static void sweep(Rig rig) {
    int points = rig.quick ? 50 : 1000;
    String array =
        SBATCH
            + "--begin=now+1hour --array=0-%s --wrap='echo $SLURM_ARRAY_TASK_ID'"
                .formatted(points - 1);
    Medians medians = rig.race(15, () -> timeSweep(rig, points), () -> timeArray(rig, array));
    double most = rig.delay.isZero() ? 3 : 1.5;
    Report.ratio(
        rig,
        "submit " + points + " points",
        medians,
        most,
        "within " + most + "x of ssh + sbatch --array");
  }

  static SweepSpec queuedSweep(int points) {
    Grid grid = Grid.of("seed", IntStream.range(0, points).boxed().toList());
    return SweepSpec.of(grid, point -> JobSpec.of(LATER, "echo " + point.get("seed")));
  }

  /** Berth cancels its own, or it would be recording their ends during the next trial. */
  private static double timeSweep(Rig rig, int points) {
    List<Sweep> made = new ArrayList<>();
    double took = seconds(() -> made.add(rig.berth.submit(queuedSweep(points))));
    made.get(0).cancel();
    made.get(0).await();
    return afterSettling(took);
  }

  private static double timeArray(Rig rig, String sbatch) {
    double took = seconds(() -> rig.ssh(sbatch));
    rig.cancelAll();
    return afterSettling(took);
  }

  private static double afterSettling(double took) {
    Rig.pause(Duration.ofMillis(300));
    return took;
  }

  /** Its length varies, so that its end is not in step with either side's polling. */
  private static String shortJob() {
    return "sleep 1." + ThreadLocalRandom.current().nextInt(100, 1000) + "; date +%s%N";
  }

  private static double since(Instant now, String nanos) {
    Instant then = Instant.ofEpochSecond(0, Long.parseLong(nanos.strip()));
    return Duration.between(then, now).toNanos() / 1e9;
  }
}
