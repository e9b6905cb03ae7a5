package dev.berth.examples.bench;

import static dev.berth.Berth.cpu;
import static dev.berth.examples.bench.Rig.seconds;

import dev.berth.Allocation;
import dev.berth.Cluster;
import dev.berth.Grid;
import dev.berth.JobResult;
import dev.berth.JobSpec;
import dev.berth.Resources;
import dev.berth.SweepSpec;
import dev.berth.examples.bench.Rig.Medians;
import dev.berth.testkit.Login;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ThreadLocalRandom;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;

/** Logging in, running and submitting, on Slurm. */
final class JobRows {
  private static final Resources SMALL = cpu(1).time("10m");

  /** Jobs that stay queued, so that starting them takes no time from the next trial. */
  static final Resources LATER = SMALL.option("slurm", "begin", "now+1hour");

  private static final String SBATCH = "sbatch --parsable --time=10 --output=/dev/null ";
  private static final String SBATCH_LATER = SBATCH + "--begin=now+1hour --wrap=true";

  private JobRows() {}

  static void run(Rig rig) {
    try (Allocation node = rig.berth.allocate(SMALL)) {
      String srun = "srun --overlap --jobid=" + queuedIds(rig) + " true";
      Runnable ours = () -> node.run("true").orThrow();
      Medians medians = rig.race(61, () -> seconds(ours), () -> seconds(() -> rig.ssh(srun)));
      if (rig.delay.isZero()) {
        Report.ratio(rig, "run(\"true\")", medians, 1.0 / 8, "8x faster than ssh + srun --overlap");
      } else {
        double most = 1.25 * rig.delay.toNanos() / 1e9 / medians.baseline();
        Report.ratio(rig, "run(\"true\")", medians, most, "at most 1.25 round trips");
      }
      long before = controllerCalls(rig);
      IntStream.range(0, 20).forEach(i -> ours.run());
      Report.figure(
          rig, "  controller calls in 20 runs", (double) (controllerCalls(rig) - before), 0);
    }
  }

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

  /** The loop's time grows with its length, so a tenth of it is timed in each round. */
  static void sweep(Rig rig) {
    int points = rig.quick ? 50 : 1000;
    Runnable tenth = () -> IntStream.range(0, points / 10).forEach(i -> rig.ssh(SBATCH_LATER));
    Medians medians =
        rig.race(
            5,
            () -> timeAndCancel(rig, () -> rig.berth.submit(queuedSweep(points))),
            () -> 10 * timeAndCancel(rig, tenth));
    Report.ratio(
        rig,
        "submit " + points + " points",
        medians,
        1.0 / 25,
        "25x faster than ssh + sbatch (a tenth, x 10)");
  }

  static void connect(Rig rig) {
    String config = rig.login.sshConfig().toString();
    Medians medians =
        rig.race(
            15,
            () -> {
              List<Cluster> opened = new ArrayList<>();
              double took = seconds(() -> opened.add(Cluster.connect(rig.login.slurm())));
              opened.forEach(Cluster::close);
              return took;
            },
            () -> seconds(() -> Rig.run("ssh", "-F", config, Login.ALIAS, "bash -lc true")));
    Report.ratio(rig, "connect", medians, 1.5, "within 1.5x of a new ssh login");
  }

  static SweepSpec queuedSweep(int points) {
    Grid grid = Grid.of("seed", IntStream.range(0, points).boxed().toList());
    return SweepSpec.of(grid, point -> JobSpec.of(LATER, "echo " + point.get("seed")));
  }

  private static String queuedIds(Rig rig) {
    return rig.login.exec("squeue --me --noheader --format=%i").strip();
  }

  private static double timeAndCancel(Rig rig, Runnable submit) {
    double took = seconds(submit);
    rig.cancelAll();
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

  private static long controllerCalls(Rig rig) {
    Matcher line =
        Pattern.compile("(?m)^\\s*" + rig.login.user() + "\\s*\\(\\s*\\d+\\)\\s*count:(\\d+)")
            .matcher(rig.cluster.exec("login", "sdiag"));
    if (!line.find()) {
      throw new IllegalStateException("sdiag has no count for " + rig.login.user());
    }
    return Long.parseLong(line.group(1));
  }
}
