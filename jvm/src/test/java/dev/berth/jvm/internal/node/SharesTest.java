package dev.berth.jvm.internal.node;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class SharesTest {
  @Test
  void eachSlotGetsOneOfTheJobsOwnGpusAndItsPartOfTheRest() {
    List<Map<String, String>> shares =
        Shares.of(
            Map.of(
                "CUDA_VISIBLE_DEVICES",
                "3,GPU-ab",
                "BERTH_CPUS",
                "8",
                "BERTH_MEMORY_MB",
                "4128",
                "MKL_NUM_THREADS",
                "2"),
            8,
            2);

    assertThat(shares)
        .extracting(it -> it.get("CUDA_VISIBLE_DEVICES"))
        .containsExactly("3", "GPU-ab");
    assertThat(shares.get(1))
        .containsAllEntriesOf(
            Map.of(
                "BERTH_CPUS",
                "4",
                "BERTH_MEMORY_MB",
                "2000",
                "OMP_NUM_THREADS",
                "4",
                "MKL_NUM_THREADS",
                "2"));
  }

  @Test
  void withoutGpusThereIsASlotForEachCpuThatWasAskedForOrElseGranted() {
    Map<String, String> granted = Map.of("BERTH_CPUS", "4", "OMP_NUM_THREADS", "4");

    assertThat(Shares.of(granted, 3, 0)).hasSize(3);
    assertThat(Shares.of(granted, 0, 0)).hasSize(4);
    assertThat(Shares.of(granted, 0, 0).get(0))
        .containsEntry("OMP_NUM_THREADS", "1")
        .doesNotContainKeys("CUDA_VISIBLE_DEVICES", "BERTH_MEMORY_MB");
  }
}
