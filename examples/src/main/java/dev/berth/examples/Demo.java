package dev.berth.examples;

import static dev.berth.Berth.cpu;
import static dev.berth.Berth.gpu;

import dev.berth.Allocation;
import dev.berth.Cluster;
import dev.berth.Profile;
import dev.berth.Resources;
import dev.berth.Result;
import dev.berth.jvm.Call;
import dev.berth.jvm.Jvm;
import dev.berth.testkit.TestCluster;
import java.util.concurrent.ExecutionException;
import java.util.stream.IntStream;

/** A command and a lambda, on this machine or, with {@code --slurm}, on a cluster in containers. */
public final class Demo {
  private Demo() {}

  public static void main(String[] args) throws InterruptedException, ExecutionException {
    if (args.length == 0) {
      run(Profile.local(), cpu(1));
    } else {
      run(TestCluster.shared().slurm(), gpu(1));
    }
  }

  private static void run(Profile profile, Resources wanted)
      throws InterruptedException, ExecutionException {
    try (Cluster cluster = Cluster.connect(profile)) {
      try (Allocation node = cluster.allocate(wanted)) {
        Result result =
            node.run("echo Hello from $HOSTNAME, with GPUs: ${CUDA_VISIBLE_DEVICES:-none}");
        System.out.print(result.orThrow().stdout());
        System.out.println(cluster.availability());
      }

      int limit = 1_000_000;
      Call<Long> call = Jvm.on(cluster).submit(wanted, () -> countPrimes(limit));
      System.out.printf(
          "A lambda in job %s found %d primes below %d.%n", call.id(), call.get(), limit);
    }
  }

  private static long countPrimes(int limit) {
    return IntStream.range(2, limit)
        .filter(n -> IntStream.rangeClosed(2, (int) Math.sqrt(n)).noneMatch(d -> n % d == 0))
        .count();
  }
}
