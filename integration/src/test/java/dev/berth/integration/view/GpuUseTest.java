package dev.berth.integration.view;

import static dev.berth.Berth.gpu;
import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.berth.Cluster;
import dev.berth.GpuUsage;
import dev.berth.Job;
import dev.berth.Profile;
import dev.berth.Usage;
import dev.berth.testkit.ClusterTest;
import dev.berth.testkit.Login;
import dev.berth.testkit.TestCluster;
import java.time.Duration;
import java.util.OptionalDouble;
import java.util.OptionalLong;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

@ClusterTest
class GpuUseTest {
  // GPU n of the node is 10(n + 1)% busy and holds n + 1 GiB.
  private static final String INSTALL_STAND_IN =
      """
      mkdir -p ~/gpu-bin && cd ~/gpu-bin && cat >nvidia-smi <<'END' && chmod +x nvidia-smi && pwd
      #!/bin/sh
      for n in 0 1; do
        case $1 in
          -L) echo "GPU $n: NVIDIA A100 (UUID: GPU-aaa$n)" ;;
          *utilization*) echo "GPU-aaa$n, $((10 * (n + 1))), $((1024 * (n + 1))), 40960" ;;
        esac
      done
      END
      """;
  private static final String UNTIL_SAMPLED =
      """
      until grep -qs '^gpu [1-9]' "$BERTH_OUTPUT_DIR/../gpus"; do sleep 0.2; done
      echo "${CUDA_VISIBLE_DEVICES#CUDA}"
      """;

  private final TestCluster site;

  GpuUseTest(TestCluster site) {
    this.site = site;
  }

  @ParameterizedTest
  @ValueSource(strings = {"slurm", "condor"})
  void samplesTheGpuThatTheSchedulerAssigned(String scheduler) {
    Login user = site.newUser();
    Profile profile = scheduler.equals("condor") ? user.condor() : user.slurm();
    try (Cluster cluster =
        Cluster.connect(profile.with("path", user.exec(INSTALL_STAND_IN).strip()))) {
      Job job = cluster.submit(gpu(1).time("2m"), UNTIL_SAMPLED);
      int device = Integer.parseInt(job.await(Duration.ofMinutes(5)).orThrow().stdout().strip());

      Usage usage = job.usage();

      assertEquals(1, usage.gpus().size(), usage::toString);
      GpuUsage gpu = usage.gpus().get(0);
      assertEquals("NVIDIA A100", gpu.name(), usage::toString);
      assertEquals(OptionalDouble.of((device + 1) / 10.0), gpu.utilization());
      assertEquals(OptionalLong.of((device + 1L) << 30), gpu.peakMemoryBytes());
    }
  }
}
