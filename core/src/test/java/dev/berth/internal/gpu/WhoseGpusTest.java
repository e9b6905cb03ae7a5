package dev.berth.internal.gpu;

import static dev.berth.internal.gpu.GpuNode.A100;
import static dev.berth.internal.gpu.GpuNode.uuid;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The sampler gives the figures of the job's own GPUs, or none and the reason. */
class WhoseGpusTest {
  private static final String MIXED =
      "GPU 0: Tesla T4 (UUID: %s)\nGPU 1: %s (UUID: %s)\n".formatted(uuid(0), A100, uuid(1));
  private static final String SLICES =
      """
      GPU 0: NVIDIA A100-SXM4-40GB (UUID: %s)
        MIG 3g.20gb     Device  0: (UUID: MIG-c7384736-a75d-5afc-978f-d2f1294409fd)
        MIG 1g.5gb      Device  1: (UUID: MIG-a28ad590-3fda-56dd-84fc-0a0b96edc58d)
        MIG 1c.2g.10gb  Device  2: (UUID: MIG-0c757cd7-e942-5726-a0b8-0e8fb7067135)
      GPU 1: NVIDIA A100-SXM4-40GB (UUID: %s)
        MIG 1g.5gb      Device  1: (UUID: MIG-703fb6ed-3fa0-5e48-8e65-1c5bdcfe2202)
      """
          .formatted(uuid(0), uuid(1));
  private static final String REPORT =
      """
      |   0  NVIDIA A100-SXM4-40GB          On  |   00000000:07:00.0 Off |                   On |
      | N/A   33C    P0              87W / 400W |   19003MiB /  40960MiB |     N/A      Default |
      | GPU  GI  CI  MIG |                     Memory-Usage |        Vol|      Shared           |
      |  0    2   0   0  |           16000MiB / 19968MiB    | 42      0 |  3   0    2    0    0 |
      |                  |               5MiB / 32767MiB    |           |                       |
      |  0    7   0   1  |            2048MiB /  4864MiB    | 14      0 |  1   0    0    0    0 |
      |  0    3   0   2  |             955MiB /  9856MiB    | 14      0 |  2   0    1    0    0 |
      |  1    7   0   1  |            3072MiB /  4864MiB    | 14      0 |  1   0    0    0    0 |
      |    0    7    0      40213      C   python                                      2030MiB |
      """;

  private final GpuNode node;

  WhoseGpusTest(@TempDir Path folder) throws IOException {
    node = new GpuNode(folder);
  }

  @AfterEach
  void finish() throws IOException {
    node.finish();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          4 | CUDA_VISIBLE_DEVICES=2                                        | 30% 3G/40G
          4 | CUDA_VISIBLE_DEVICES=3,1 BERTH_GPUS=2                         | 40% 4G/40G, 20% 2G/40G
          4 | SLURM_JOB_GPUS=1                                              | 20% 2G/40G
          1 | CUDA_VISIBLE_DEVICES=0 SLURM_JOB_GPUS=3                       | 10% 1G/40G
          2 | CUDA_VISIBLE_DEVICES=2,3 BERTH_GPUS=2                         | 10% 1G/40G, 20% 2G/40G
          4 | CUDA_VISIBLE_DEVICES="GPU-3932f937, GPU-0932f937" BERTH_GPUS=2 | 40% 4G/40G, 10% 1G/40G
          4 | CUDA_VISIBLE_DEVICES=CUDA1                                    | 20% 2G/40G
          """)
  void findsTheJobsGpus(int visible, String variables, String expected) throws IOException {
    node.gpus(visible);

    GpuSamples samples = node.sample(variables);

    assertThat(figures(samples)).isEqualTo(expected);
    assertThat(samples.gpus()).allMatch(gpu -> gpu.name().equals(A100));
    assertThat(samples.notes()).isEmpty();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          CUDA_VISIBLE_DEVICES=                                 | cannot tell which
          CUDA_VISIBLE_DEVICES=0,1,2,3                          | cannot tell which
          CUDA_VISIBLE_DEVICES=7                                | given "7"
          CUDA_VISIBLE_DEVICES=GPU-ffffffff                     | given "GPU-ffffffff"
          CUDA_VISIBLE_DEVICES=1,1 BERTH_GPUS=2                 | not a GPU of its own
          CUDA_VISIBLE_DEVICES=0 SLURM_SHARDS_ON_NODE=2         | shards or MPS
          CUDA_VISIBLE_DEVICES=0 CUDA_MPS_ACTIVE_THREAD_PERCENTAGE=25 | shards or MPS
          """)
  void saysWhyItCannotKnow(String variables, String reason) throws IOException {
    node.start(variables);

    GpuSamples samples = node.awaitSamples(any -> true);

    assertThat(samples.gpus()).isEmpty();
    assertThat(samples.notes()).singleElement().asString().contains(reason);
  }

  @Test
  void trustsNoNumberOnANodeWithSeveralModels() throws IOException {
    node.answer("list", MIXED);

    GpuSamples samples = node.sample("CUDA_VISIBLE_DEVICES=0");

    assertThat(samples.gpus()).isEmpty();
    assertThat(samples.notes()).singleElement().asString().contains("several models");
  }

  @Test
  void trustsANumberInTheOrderOfTheBus() throws IOException {
    node.answer("list", MIXED);

    assertThat(node.sample("CUDA_VISIBLE_DEVICES=0 CUDA_DEVICE_ORDER=PCI_BUS_ID").gpus())
        .singleElement()
        .hasToString("Tesla T4: use 10%, peak memory 1G/40G");
  }

  @Test
  void doesNotTakeTheOnlyGpuThatAnswersForTheJobs() throws IOException {
    node.answer(
        "list",
        "Unable to determine the device handle for gpu 0000:07:00.0: Unknown Error\nGPU 1: %s (UUID: %s)\n"
            .formatted(A100, uuid(1)));

    assertThat(node.sample("CUDA_VISIBLE_DEVICES=0").gpus()).isEmpty();
  }

  @ParameterizedTest
  @CsvSource({
    "MIG-a28ad590-3fda-56dd-84fc-0a0b96edc58d, - 2G/4.8G, utilization of a MIG slice",
    "MIG-703fb6ed, - 3G/4.8G, utilization of a MIG slice",
    "MIG-0c757cd7, - -, shares its memory",
    "GPU-0932f937, - -, which slice",
    "0, '', has MIG slices"
  })
  void givesASlicesOwnMemoryAndNoUtilization(String device, String expected, String note)
      throws IOException {
    node.answer("list", SLICES);
    node.answer("report", REPORT);
    node.answer("figures", uuid(0) + ", [N/A], 19003, 40960\n");

    GpuSamples samples = node.sample("CUDA_VISIBLE_DEVICES=" + device);

    assertThat(figures(samples)).isEqualTo(expected);
    assertThat(samples.notes()).singleElement().asString().contains(note);
  }

  @Test
  void givesNoMemoryOfAGpuWhoseSlicesAreHidden() throws IOException {
    node.answer("modes", uuid(0) + ", Enabled\n");
    node.answer("figures", uuid(0) + ", [N/A], 19003, 40960\n");

    assertThat(figures(node.sample("CUDA_VISIBLE_DEVICES=0"))).isEqualTo("- -");
  }

  @ParameterizedTest
  @EnabledOnOs(OS.LINUX)
  @ValueSource(booleans = {true, false})
  void leavesOutAGpuOnWhichAStrangerComputes(boolean older) throws IOException {
    // The job's own process is on GPU 0. On GPU 1 is this JVM, or a process of another job's.
    node.command(
        """
        BERTH_JOB_ID=other bash -c 'echo $$ >other; exec sleep 120' >/dev/null 2>&1 &
        until [[ -s other ]]; do sleep 0.01; done
        printf '%%s\\n' "%s, $$" "%s, %s" >listed && mv listed ../../bin/processes
        """
            .formatted(uuid(0), uuid(1), older ? ProcessHandle.current().pid() : "$(<other)"));
    node.answer("processes.sh", "until [[ -e processes ]]; do sleep 0.01; done");

    GpuSamples samples = node.sample("CUDA_VISIBLE_DEVICES=0,1 BERTH_GPUS=2");

    assertThat(figures(samples)).isEqualTo("10% 1G/40G, - -");
    assertThat(samples.notes()).anyMatch(note -> note.contains("from outside the job"));
  }

  @Test
  void leavesAJobWithoutGpusAlone() throws IOException {
    node.start("BERTH_GPUS=0");
    node.finish();

    assertThat(node.calls("list")).isZero();
    assertThat(Files.exists(node.run.resolve("gpus"))).isFalse();
  }

  static String figures(GpuSamples samples) {
    return samples.gpus().stream()
        .map(gpu -> gpu.utilizationText() + " " + gpu.memoryText())
        .collect(joining(", "));
  }
}
