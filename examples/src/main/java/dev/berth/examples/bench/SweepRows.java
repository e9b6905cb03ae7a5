package dev.berth.examples.bench;

import static dev.berth.Berth.cpu;
import static dev.berth.examples.bench.Rig.seconds;

import dev.berth.Command;
import dev.berth.Grid;
import dev.berth.JobSpec;
import dev.berth.JobState;
import dev.berth.Sweep;
import dev.berth.SweepSpec;
import dev.berth.examples.bench.Rig.Medians;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.Map;
import java.util.stream.IntStream;

/** Running and cancelling large sweeps, on Slurm. */
final class SweepRows {
  private static final int SLOTS = 32;

  private SweepRows() {}

  static void packed(Rig rig) {
    if (!rig.delay.isZero()) {
      return;
    }
    int points = rig.quick ? SLOTS : 2000;
    // GNU parallel is one Perl script, so this machine's copy runs on the cluster.
    rig.berth.files().upload(Path.of(rig.local("command -v parallel")), "parallel");
    String byHand =
        "seq %d | srun --cpus-per-task=%d --time=10 perl parallel --will-cite -j %2$d --joblog log -N0 sleep 1"
            .formatted(points, SLOTS);
    SweepSpec sweep =
        SweepSpec.of(grid(points), point -> JobSpec.of(cpu(1).time("1m"), Command.of("sleep", "1")))
            .packed(cpu(SLOTS).time("10m"), 1);
    long[] calls = {0};
    Medians medians =
        rig.race(
            3,
            () -> {
              long before = submitCalls(rig);
              double took = seconds(() -> expectSuccess(rig.berth.submit(sweep).await()));
              calls[0] = Math.max(calls[0], submitCalls(rig) - before);
              return took;
            },
            () -> seconds(() -> rig.ssh(byHand)));
    Report.ratio(
        rig,
        points + " packed points of 1 s",
        medians,
        1.2,
        "within 1.2x of GNU parallel in one job");
    Report.figure(rig, "  times the ideal", medians.berth() * SLOTS / points, 1.2);
    Report.figure(rig, "  submit calls", (double) calls[0], 1);
  }

  /** A running point notes the time of its TERM, by the clock that the containers share. */
  static void cancel(Rig rig) {
    int points = rig.quick ? 300 : 10_000;
    String line = "trap 'date +%s%N >>stopped; exit' TERM; echo >>started; sleep 600 & wait";
    // Four of these fill the cluster, and so do the points in two workers.
    SweepSpec sweep = SweepSpec.of(grid(points), point -> JobSpec.of(cpu(32).time("15m"), line));
    Report.figure(rig, "cancel " + points + " points, in seconds", timeToStop(rig, sweep), 1);
    Report.figure(rig, "  packed", timeToStop(rig, sweep.packed(cpu(64).time("1h"), 2)), 1);
  }

  private static double timeToStop(Rig rig, SweepSpec spec) {
    rig.login.exec(": >started; : >stopped");
    Sweep sweep = rig.berth.submit(spec);
    rig.login.exec(
        "for n in {1..600}; do (($(wc -l <started) < 4)) || exit 0; sleep 0.1; done; false");
    Rig.pause(Duration.ofSeconds(3));
    Instant asked = Instant.now();
    sweep.cancel();
    sweep.await();
    long last =
        rig.login.exec("cat stopped").lines().mapToLong(Long::parseLong).max().orElseThrow();
    return Duration.between(asked, Instant.ofEpochSecond(0, last)).toNanos() / 1e9;
  }

  private static Grid grid(int points) {
    return Grid.of("seed", IntStream.range(0, points).boxed().toList());
  }

  private static void expectSuccess(Sweep sweep) {
    if (!sweep.counts().equals(Map.of(JobState.SUCCEEDED, sweep.points().size()))) {
      throw new IllegalStateException(sweep.toString());
    }
  }

  private static long submitCalls(Rig rig) {
    String count = "sdiag | sed -nE 's/.*REQUEST_SUBMIT_BATCH_JOB.*count:([0-9]+).*/\\1/p'";
    return Long.parseLong("0" + rig.cluster.exec("login", count).strip());
  }
}
