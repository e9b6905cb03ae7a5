package dev.berth.examples;

import static dev.berth.Berth.gpu;

import dev.berth.Axis;
import dev.berth.Cluster;
import dev.berth.Command;
import dev.berth.Grid;
import dev.berth.Job;
import dev.berth.JobSpec;
import dev.berth.JobState;
import dev.berth.Metrics;
import dev.berth.Project;
import dev.berth.Sweep;
import dev.berth.SweepSpec;
import dev.berth.WaitTimeoutException;
import dev.berth.env.Venv;
import java.io.PrintStream;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Objects;

/** Tries random learning rates, stops the points that trail, and fetches the best checkpoint. */
public final class RandomSearch {
  private static final String LOSS = "val_loss";
  private static final int WARM_UP_REPORTS = 3;
  private static final int FEWEST_PEERS = 3;

  private RandomSearch() {}

  /** Takes a profile, and a folder with train.py and requirements.txt. */
  public static void main(String[] args) {
    if (args.length != 2) {
      throw new IllegalArgumentException("usage: RandomSearch PROFILE PROJECT");
    }
    Path project = Path.of(args[1]);
    Grid grid = Grid.random(12, 1, Axis.logUniform("lr", 1e-4, 1));
    SweepSpec spec = SweepSpec.of(grid, point -> job(project, point.get("lr")));
    try (Cluster cluster = Cluster.connect(args[0])) {
      Job best = watch(cluster.submit(spec), Duration.ofSeconds(30), System.out);
      cluster.files().download(best.checkpointDirectory(), Path.of("best"));
    }
  }

  private static JobSpec job(Path project, String rate) {
    Command train =
        Command.of("python", "train.py", "--lr", rate)
            .from(Project.at(project))
            .in(Venv.fromFile(project.resolve("requirements.txt")));
    return JobSpec.of(gpu(1).time("1h"), train).resumable();
  }

  static Job watch(Sweep sweep, Duration interval, PrintStream out) {
    while (!endsWithin(sweep, interval)) {
      Metrics metrics = sweep.metrics();
      var curves = metrics.jobs().stream().map(job -> metrics.series(job, LOSS)).toList();
      for (Job job : metrics.jobs()) {
        if (job.state() == JobState.RUNNING && trails(metrics.series(job, LOSS), curves)) {
          out.println("Stopping " + job.name());
          job.cancel();
        }
      }
    }
    Metrics metrics = sweep.metrics();
    if (metrics.succeeded().jobs().isEmpty()) {
      // Throw the error of the first point that failed. A cancelled one has none to show.
      metrics.jobs().stream()
          .filter(job -> job.state() != JobState.CANCELLED)
          .forEach(job -> job.await().orThrow());
    }
    out.println(metrics.sortedBy(LOSS));
    return metrics.succeeded().lowest(LOSS);
  }

  /** A point trails if most of the others had a lower loss at the step where it is now. */
  private static boolean trails(
      NavigableMap<Long, Double> own, List<NavigableMap<Long, Double>> curves) {
    if (own.size() < WARM_UP_REPORTS) {
      return false;
    }
    Map.Entry<Long, Double> now = own.lastEntry();
    List<Double> all =
        curves.stream().map(curve -> curve.get(now.getKey())).filter(Objects::nonNull).toList();
    long ahead = all.stream().filter(loss -> loss < now.getValue()).count();
    int peers = all.size() - 1;
    return now.getValue().isNaN() || (peers >= FEWEST_PEERS && ahead > peers / 2);
  }

  private static boolean endsWithin(Sweep sweep, Duration time) {
    try {
      sweep.await(time);
      return true;
    } catch (WaitTimeoutException stillRunning) {
      return false;
    }
  }
}
