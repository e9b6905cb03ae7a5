package dev.berth.internal.gpu;

import static dev.berth.Berth.cpu;
import static dev.berth.Berth.gpu;
import static dev.berth.JobState.FAILED;
import static dev.berth.JobState.RUNNING;
import static dev.berth.JobState.SUCCEEDED;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.time.Duration.ofHours;
import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import dev.berth.GpuUsage;
import dev.berth.JobState;
import dev.berth.Resources;
import dev.berth.Usage;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Random;
import org.junit.jupiter.api.Test;

/** From a file of samples to the table and the advice. */
class GpuReportTest {
  private static final String IDLE = "gpu 120 0 120 120 4 40960 000 A100";
  private static final String FULL = "gpu 120 10800 0 120 36000 40960 077 A100";
  private static final String SMALL = "gpu 120 2400 0 120 3072 40960 2-2 A100";

  private record Used(
      Resources requested,
      Duration elapsed,
      Optional<Duration> cpuTime,
      OptionalLong peakMemoryBytes,
      List<GpuUsage> gpus)
      implements Usage {}

  private static String file(int nodes, int rounds, String... gpus) {
    return "1 %s %s 30000 %s %s\n%s\nend\n"
        .formatted(gpus.length, nodes, rounds, rounds * 30, String.join("\n", gpus));
  }

  private static GpuReport report(Duration elapsed, String file) {
    return new GpuReport(gpu(1), elapsed, GpuNode.parse(file.getBytes(UTF_8), 1));
  }

  private static GpuReport anHour(String... gpus) {
    return report(ofHours(1), file(1, 120, gpus));
  }

  private static List<String> advice(GpuReport report, JobState state) {
    Usage usage =
        new Used(gpu(1), report.elapsed(), Optional.empty(), OptionalLong.empty(), List.of());
    return UsageAdvice.of(usage, report, state, false);
  }

  @Test
  void hasARowWithASparklineForEachGpu() {
    assertThat(anHour(FULL, SMALL).toString().replace('▁', '_').replace('▃', ':').replace('█', '#'))
        .isEqualTo(
            """


            GPU  MODEL  USE  PEAK MEMORY  SAMPLES  USE OVER TIME
            0    A100   90%  35G/40G      120      _##
            1    A100   20%  3G/40G       120      : :""");
  }

  @Test
  void hasEmptyRowsWithNoFileAndNoTableWithNoGpu() {
    GpuReport report = new GpuReport(gpu(2, "a100"), ofHours(1), Optional.empty());

    assertThat(report.gpus())
        .hasSize(2)
        .allMatch(gpu -> gpu.toString().equals("a100: use -, peak memory -"));
    assertThat(report.toString()).contains("earlier release");
    assertThat(new GpuReport(cpu(1), ofHours(1), Optional.empty())).hasToString("");
  }

  @Test
  void readsNeitherAPartOfAFileNorAnotherAttempts() {
    byte[] whole = file(1, 120, FULL, SMALL).getBytes(UTF_8);

    for (int length = 0; length < whole.length; length++) {
      assertThat(GpuNode.parse(Arrays.copyOf(whole, length), 1)).isEmpty();
    }
    assertThat(GpuNode.parse(whole, 2)).isEmpty();
  }

  @Test
  void printsAnyDamagedFileWithFiguresInRange() {
    Random random = new Random(17);
    for (int round = 0; round < 2000; round++) {
      byte[] bytes = file(1, 120, FULL, SMALL).getBytes(UTF_8);
      bytes[random.nextInt(bytes.length)] = (byte) random.nextInt(random.nextBoolean() ? 64 : 256);
      GpuReport report = new GpuReport(gpu(2), ofHours(1), GpuNode.parse(bytes, 1));

      assertThat(report + advice(report, SUCCEEDED).toString()).contains("USE OVER TIME");
      assertThat(report.gpus()).allMatch(gpu -> gpu.utilization().orElse(0) <= 1);
    }
  }

  @Test
  void namesTheCallForGpusThatWereNotUsed() {
    assertThat(advice(anHour(IDLE), SUCCEEDED))
        .containsExactly(
            "The GPU was never used in any sample. Check that the program finds CUDA, or ask for gpus(0).");
    assertThat(advice(anHour(IDLE, FULL, IDLE, IDLE), RUNNING))
        .containsExactly(
            "Only 1 of 4 GPUs was used so far. Ask for gpus(1), or start a process for each GPU with Command.onEachGpu().");
    assertThat(advice(anHour("gpu 120 0 120 120 9000 40960 0 A100"), SUCCEEDED))
        .singleElement()
        .asString()
        .contains("with memory in use");
    assertThat(advice(anHour(FULL, "gpu 120 0 120 120 33000 40960 0 A100"), SUCCEEDED))
        .singleElement()
        .asString()
        .contains("an idle one has memory in use");
    assertThat(advice(anHour(FULL, FULL), SUCCEEDED)).isEmpty();
  }

  @Test
  void suggestsASmallerGpuUnlessTheJobFailed() {
    assertThat(advice(anHour(SMALL), SUCCEEDED))
        .singleElement()
        .asString()
        .contains("3G of 40G", "miss a peak", "MIG slice with 5G", "gpus(1, \"MODEL\")");
    assertThat(advice(anHour(SMALL), FAILED)).isEmpty();
    assertThat(advice(anHour("gpu 120 2400 0 120 1024 8192 2 GTX 1080"), SUCCEEDED)).isEmpty();
  }

  @Test
  void givesNoAdviceOnThinEvidence() {
    GpuReport early = report(ofSeconds(8), file(1, 1, "gpu 1 0 1 1 4 40960 0 A100"));
    GpuReport few = report(ofMinutes(4), file(1, 9, "gpu 9 0 9 9 4 40960 0 A100"));
    GpuReport gaps = anHour("gpu 60 0 9 60 4 40960 0- A100");
    GpuReport stale = report(ofHours(5), file(1, 120, IDLE));
    GpuReport nodes = report(ofHours(1), file(2, 120, IDLE));
    GpuReport slice = anHour("gpu 0 0 0 120 13 19968 - A100 MIG 3g.20gb");
    GpuReport oneUnknown = anHour(FULL, "gpu 0 0 0 0 0 0 - A100");

    assertThat(List.of(early, few, gaps, stale, nodes, slice, oneUnknown))
        .allSatisfy(report -> assertThat(advice(report, SUCCEEDED)).isEmpty());
    assertThat(early.gpus().get(0).utilization()).isEmpty();
    assertThat(early.toString()).contains("too little");
    assertThat(gaps.toString()).contains("60 of 120");
    assertThat(stale.toString()).contains("only the first 1h");
    assertThat(nodes.toString()).contains("first of the job's 2 nodes");
  }

  @Test
  void suggestsFewerCpusAndLessMemoryOnlyAfterALongSuccess() {
    Resources large = cpu(16).memory("64G");

    assertThat(hostAdvice(large, ofHours(1), SUCCEEDED, false))
        .containsExactly(
            "The job kept its 16 CPUs 9% busy. Ask for cpus(3).",
            "Memory reached 5G of 64G, though the scheduler can miss a peak. Ask for memory(\"8G\").");
    assertThat(hostAdvice(cpu(4).memory("12G"), ofHours(1), SUCCEEDED, false)).isEmpty();
    assertThat(hostAdvice(large, ofMinutes(2), SUCCEEDED, false)).isEmpty();
    assertThat(hostAdvice(large, ofHours(1), RUNNING, false)).isEmpty();
    assertThat(hostAdvice(large, ofHours(1), SUCCEEDED, true)).isEmpty();
    assertThat(hostAdvice(large.nodes(2), ofHours(1), SUCCEEDED, false)).isEmpty();
    assertThat(hostAdvice(large.option("slurm", "ntasks", "8"), ofHours(1), SUCCEEDED, false))
        .isEmpty();
  }

  @Test
  void givesNoAdviceOnCpusWithoutASchedulersAccounting() {
    Usage usage =
        new Used(cpu(16), ofHours(1), Optional.of(ofMinutes(1)), OptionalLong.empty(), List.of());
    GpuReport none = new GpuReport(cpu(16), ofHours(1), Optional.empty());

    assertThat(UsageAdvice.of(usage, none, SUCCEEDED, false)).isEmpty();
  }

  private static List<String> hostAdvice(
      Resources asked, Duration elapsed, JobState state, boolean interactive) {
    Optional<Duration> cpuTime = Optional.of(elapsed.multipliedBy(3).dividedBy(2));
    return UsageAdvice.of(
        new Used(asked, elapsed, cpuTime, OptionalLong.of(5L << 30), List.of()),
        new GpuReport(asked, elapsed, Optional.empty()),
        state,
        interactive);
  }
}
