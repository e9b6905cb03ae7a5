package dev.berth.integration.condor;

import static dev.berth.Berth.cpu;
import static dev.berth.Berth.gpu;
import static dev.berth.JobState.RUNNING;
import static dev.berth.JobState.SUCCEEDED;
import static dev.berth.JobState.TIMED_OUT;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.berth.Cluster;
import dev.berth.Job;
import dev.berth.JobSpec;
import dev.berth.NodeInfo;
import dev.berth.Resources;
import dev.berth.spi.Sh;
import dev.berth.testkit.Disruptive;
import dev.berth.testkit.TestCluster;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Pools that are set up in other ways than the test cluster's. */
@Disruptive
class PoolSettingsTest extends PoolTestBase {
  private static final String MEMORY = "sed -n 's/^Memory = //p' \"$_CONDOR_MACHINE_AD\"";
  private static final String GPUS = "sed -n 's/^GPUs = //p' \"$_CONDOR_MACHINE_AD\"";

  PoolSettingsTest(TestCluster site) {
    super(site);
    assumeTrue(site.hasCondor(), "This Debian suite has no HTCondor.");
  }

  @Test
  void aPoolThatRemovesJobsForRunTimeIsToldTheirLimit() {
    try {
      configureSchedd(
          "SYSTEM_PERIODIC_REMOVE = JobStatus == 2 && time() - JobCurrentStartDate > (MaxRuntime ?: 4)");
      Cluster told = connect(fixture().profile().with("condor.timeAttribute", "MaxRuntime"));
      String line = "[ $BERTH_ATTEMPT = 2 ] && exit; trap 'exit 1' USR2; " + gate("never");
      Job resumable =
          told.submit(
              JobSpec.of(cpu(1).time("20s"), line).resumable().warningTime(Duration.ofSeconds(5)));
      Job untold = cluster().submit(SMALL, gate("never"));

      assertMentions(assertEnds(TIMED_OUT, untold).reason(), "MaxRuntime");
      assertEquals(List.of(TIMED_OUT, SUCCEEDED), attemptStates(assertEnds(SUCCEEDED, resumable)));
    } finally {
      configureSchedd("");
    }
  }

  @Test
  void aJobGetsItsKindOfGpuOnAMachineThatHasTwo() {
    try {
      configureGpu02(
          """
          MACHINE_RESOURCE_GPUs =
          MACHINE_RESOURCE_INVENTORY_GPUs = $(LIBEXEC)/condor_gpu_discovery -properties -simulate:2,1,3,1
          ENVIRONMENT_FOR_AssignedGPUs = CUDA_VISIBLE_DEVICES=/CUDA//
          STARTD_ATTRS =
          """);
      // Newer versions give each GPU's whole UUID.
      String assigned =
          "grep -o 'DeviceName = \"[^\"]*\"' \"$_CONDOR_MACHINE_AD\" | sort -u; echo $CUDA_VISIBLE_DEVICES | sed -E 's/(-[0-9a-f]+){4}(,|$)/\\2/g'; ";
      Job first = cluster().submit(gpu(1, "titanrtx"), assigned + gate("go"));
      awaitState(first, RUNNING);
      await()
          .untilAsserted(
              () ->
                  assertEquals(
                      Map.of("titanrtx", 0, "v100-pcie-16gb", 1), gpu02().freeGpusByModel()));
      assertEquals(Map.of("titanrtx", 1, "v100-pcie-16gb", 1), gpu02().totalGpusByModel());
      Job second = cluster().submit(gpu(1, "titanrtx"), assigned);
      Job both = cluster().submit(gpu(2, "titanrtx"), "true");
      assertMentions(second.explain(), "busy");
      assertMentions(both.explain(), "No machine can ever match", "GPUs of the kind asked for");
      Job other = cluster().submit(gpu(1, "v100"), assigned);
      Job elsewhere = cluster().submit(gpu(1, "a100"), "hostname");

      assertEquals(
          "DeviceName = \"Tesla V100-PCIE-16GB\"\nGPU-a0223334\n",
          assertEnds(SUCCEEDED, other).stdout());
      assertEquals("gpu01\n", assertEnds(SUCCEEDED, elsewhere).stdout());
      open("go");
      for (Job job : List.of(first, second)) {
        assertEquals(
            "DeviceName = \"TITAN RTX\"\nGPU-b1223334\n", assertEnds(SUCCEEDED, job).stdout());
      }
    } finally {
      configureGpu02("");
    }
  }

  @Test
  void aJobThatNamesNoMemoryFitsASmallStaticSlot() {
    try {
      configureGpu02(
          """
          NUM_SLOTS_TYPE_1 = 1
          SLOT_TYPE_1 = cpus=1, memory=1000, gpus=1
          SLOT_TYPE_1_PARTITIONABLE = false
          """);
      Resources small = gpu(1).onNode("gpu02");

      assertEquals("1000\n", assertEnds(SUCCEEDED, cluster().submit(small, MEMORY)).stdout());
    } finally {
      configureGpu02("");
    }
  }

  @Test
  void aFinishedJobsSlotGoesOnlyToAJobThatUsesAllOfItsGpus() {
    Resources small = SMALL.memory("128M").onNode("gpu02");
    Job wholeNode = cluster().submit(small.gpus(2).cpus(64).memory("512M"), gate("go"));
    awaitState(wholeNode, RUNNING);
    List<Job> waiting =
        Stream.of(0, 1, 2)
            .map(gpus -> cluster().submit(small.gpus(gpus), GPUS + "; echo $BERTH_MEMORY_MB"))
            .toList();
    await().untilAsserted(() -> assertMentions(waiting.get(2).explain(), "busy"));

    open("go");

    assertEquals(
        List.of("0\n128\n", "1\n128\n", "2\n512\n"),
        waiting.stream().map(job -> assertEnds(SUCCEEDED, job).stdout()).toList());
  }

  @Test
  void aJobStartsOnAPoolThatRoundsUpItsGpus() {
    try {
      configureGpu02(
          """
          CONSUMPTION_POLICY = true
          CONSUMPTION_GPUs = quantize(TARGET.RequestGPUs ?: 0, {2})
          """);

      for (int gpus : List.of(1, 0)) {
        Job job = cluster().submit(SMALL.gpus(gpus).onNode("gpu02"), GPUS);
        assertEquals("2\n", assertEnds(SUCCEEDED, job).stdout());
      }
    } finally {
      configureGpu02("");
    }
  }

  private NodeInfo gpu02() {
    return cluster().availability().nodes().get(1);
  }

  private void configureSchedd(String settings) {
    site.exec("login", saving(settings) + "condor_reconfig -schedd");
  }

  /** A machine reads its resources only when its daemon starts. */
  private void configureGpu02(String settings) {
    String starts =
        "condor_status -constraint 'Machine == \"gpu02\"' -af DaemonStartTime | sort -u";
    long before = Long.parseLong(site.exec("gpu02", "date +%s; sleep 1").strip());
    site.exec("gpu02", saving(settings) + "condor_restart -fast -startd");
    await()
        .until(
            () -> site.exec("login", starts).lines().map(Long::parseLong).toList(),
            times -> times.size() == 1 && times.get(0) > before);
  }

  private static String saving(String settings) {
    return "echo " + Sh.quote(settings) + " >/etc/condor/config.d/99-test; ";
  }
}
