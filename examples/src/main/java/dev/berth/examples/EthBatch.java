package dev.berth.examples;

import static dev.berth.Berth.cpu;
import static dev.berth.Berth.gpu;

import dev.berth.Allocation;
import dev.berth.Availability;
import dev.berth.Cluster;
import dev.berth.Command;
import dev.berth.Environment;
import dev.berth.Job;
import dev.berth.JobSpec;
import dev.berth.Resources;
import dev.berth.env.Conda;
import java.io.PrintStream;
import java.nio.file.Path;
import java.util.List;

/**
 * Trains at ETH's TIK: the code on a free node's own disk, conda, and a job pinned to that node.
 */
public final class EthBatch {
  private static final Resources WANTED = gpu(1).cpus(4).memory("150G").time("48h");

  private EthBatch() {}

  /** Takes a folder with train.py and environment.yml, and --rebuild for a fresh environment. */
  public static void main(String[] args) {
    if (args.length == 0) {
      throw new IllegalArgumentException("usage: EthBatch PROJECT [--rebuild]");
    }
    // It asks for the password. The profile sets SLURM_CONF and the locale, and moves the caches.
    try (Cluster cluster = Cluster.connect("eth-tik")) {
      run(cluster, Path.of(args[0]), List.of(args).contains("--rebuild"), System.out);
    }
  }

  static void run(Cluster cluster, Path project, boolean rebuild, PrintStream out) {
    // A compute node builds it, once for each content of the file, and holds no GPU meanwhile.
    Environment conda = Conda.fromFile(project.resolve("environment.yml")).installIfMissing();
    if (rebuild) {
      cluster.rebuild(conda);
    } else {
      cluster.prepare(conda);
    }

    Availability nodes = cluster.availability();
    out.println(nodes);
    String host = nodes.bestNodeFor(WANTED).name();

    // Only the node itself sees its /scratch.
    String code;
    try (Allocation node = cluster.allocate(cpu(1).time("10m").onNode(host))) {
      code = node.files().sync(project, "/scratch/$USER/code").remotePath();
    }
    out.println("The code is in " + host + ":" + code);

    Command train = Command.of("python", "train.py").directory(code).in(conda);
    Job job =
        cluster.submit(
            JobSpec.of(WANTED.onNode(host), train).name("train").logDirectory("$SCRATCH/logs"));
    out.println(cluster.queue());

    // The job goes on if this program stops: cluster.job(id) finds it again.
    out.println("Following " + job.id());
    job.follow(out::println);
    job.await().orThrow();
    out.println(job.usage());

    // reclaim() on this table removes what Berth made and no job uses, and nothing else.
    out.println(cluster.storage());
  }
}
