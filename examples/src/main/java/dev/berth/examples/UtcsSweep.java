package dev.berth.examples;

import static dev.berth.Berth.gpu;

import dev.berth.Cluster;
import dev.berth.Command;
import dev.berth.Environment;
import dev.berth.Grid;
import dev.berth.Job;
import dev.berth.JobSpec;
import dev.berth.Metrics;
import dev.berth.Point;
import dev.berth.Resources;
import dev.berth.Sweep;
import dev.berth.SweepSpec;
import dev.berth.env.Venv;
import java.io.PrintStream;
import java.nio.file.Path;

/** Runs a resumable grid on HTCondor at UT Austin or, with another profile, on Slurm. */
public final class UtcsSweep {
  private static final Grid GRID = Grid.of("lr", 0.1, 0.01).and("seed", 1, 2);

  // The site wants these three attributes. Slurm is not sent them.
  private static final Resources WANTED =
      gpu(1)
          .memory("4G")
          .time("48h")
          .option("condor", "+Group", "GRAD")
          .option("condor", "+Project", "AI_ROBOTICS")
          .option("condor", "+ProjectDescription", "A search for the learning rate");

  private UtcsSweep() {}

  /**
   * Takes a profile, such as utcs or narval, a folder with train.py and requirements.txt, and an
   * address for mail.
   */
  public static void main(String[] args) {
    if (args.length != 3) {
      throw new IllegalArgumentException("usage: UtcsSweep PROFILE PROJECT MAIL");
    }
    try (Cluster cluster = Cluster.connect(args[0])) {
      run(cluster, Path.of(args[1]), args[2], Path.of("results"), System.out);
    }
  }

  static void run(Cluster cluster, Path project, String mail, Path results, PrintStream out) {
    out.println(cluster.availability());
    out.println(cluster.queueOfEveryone());

    String code = cluster.files().sync(project).remotePath();
    Environment venv = Venv.fromFile(project.resolve("requirements.txt"));
    Sweep sweep = cluster.submit(SweepSpec.of(GRID, p -> job(p, code, venv, mail)).name("rates"));
    out.println("Submitted " + sweep.id());
    out.println(cluster.queue());

    // The sweep goes on if this program stops: cluster.sweep(id) finds it again.
    Job first = sweep.jobs().get(0);
    out.println(first.explain());
    first.follow(line -> out.println(first.name() + " | " + line));
    if (!first.await().succeeded()) {
      // The other points would most likely fail in the same way. Job.cancel() stops just one.
      sweep.cancel();
      first.await().orThrow();
    }

    sweep.forEachResult((point, result) -> out.println(point.name() + ": " + result.state()));
    out.println(sweep);
    cluster.files().download(sweep.outputDirectory(), results);

    Metrics metrics = sweep.metrics();
    out.println(metrics.sortedBy("val_loss"));
    Job best = metrics.succeeded().lowest("val_loss");
    out.println("The best point is " + best.name());
  }

  private static JobSpec job(Point point, String code, Environment venv, String mail) {
    Command train =
        Command.of("python", "train.py", "--lr", point.get("lr"), "--seed", point.get("seed"))
            .directory(code)
            .in(venv);
    // After a preemption it runs again, and train.py finds its checkpoint.
    return JobSpec.of(WANTED, train).resumable().mailOnEnd(mail).mailOnFailure(mail);
  }
}
