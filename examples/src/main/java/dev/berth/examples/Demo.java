package dev.berth.examples;

import static dev.berth.Berth.cpu;
import static dev.berth.Berth.gpu;

import dev.berth.Cluster;
import dev.berth.Profile;
import dev.berth.Resources;
import dev.berth.Result;
import dev.berth.testkit.TestCluster;

/** The main job, on this machine or, with {@code --slurm}, on a cluster in containers. */
public final class Demo {
  private Demo() {}

  public static void main(String[] args) {
    if (args.length == 0) {
      run(Profile.local(), cpu(1));
    } else {
      run(TestCluster.shared().slurm(), gpu(1));
    }
  }

  private static void run(Profile profile, Resources wanted) {
    try (Cluster cluster = Cluster.connect(profile)) {
      Result result =
          cluster
              .allocate(wanted)
              .run("echo Hello from $HOSTNAME, with GPUs: ${CUDA_VISIBLE_DEVICES:-none}");
      System.out.print(result.orThrow().stdout());
      System.out.println(cluster.availability());
    }
  }
}
