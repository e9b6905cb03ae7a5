package dev.berth.internal.gpu;

import static dev.berth.Berth.gpu;
import static dev.berth.internal.gpu.GpuNode.SOON;
import static dev.berth.internal.gpu.GpuNode.uuid;
import static dev.berth.internal.gpu.WhoseGpusTest.figures;
import static org.assertj.core.api.Assertions.assertThat;

import dev.berth.Allocation;
import dev.berth.Cluster;
import dev.berth.Command;
import dev.berth.ConnectOptions;
import dev.berth.Grid;
import dev.berth.Job;
import dev.berth.JobSpec;
import dev.berth.Profile;
import dev.berth.Result;
import dev.berth.SweepSpec;
import dev.berth.Usage;
import dev.berth.internal.util.Scripts;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Random;
import java.util.stream.Collectors;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The sampler under the real wrapper, when nvidia-smi or the disk fails, and through the API. */
class SamplerTest {
  private static final String FIRST = "CUDA_VISIBLE_DEVICES=0";

  private final Path folder;
  private final GpuNode node;

  SamplerTest(@TempDir Path folder) throws IOException {
    this.folder = folder;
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
          UUID, [Not Supported], 512, 2048;        | - 512M/2G | gave [Not Supported] for the utilization
          UUID, 55, [Insufficient Permissions], [N/A]; | 55% -  | gave [Insufficient Permissions] for the memory
          UUID, 4294967295, [N/A], [N/A];          | - -       | gave 4294967295 for the utilization
          UUID, 55, 512, 20                        | - -       | said: nothing
          Failed to initialize NVML: Unknown Error; | - -      | said: Failed to initialize NVML
          """)
  void takesNoFigureFromAnError(String answer, String expected, String note) throws IOException {
    node.answer("figures", answer.replace("UUID", uuid(0)).replace(';', '\n'));

    GpuSamples samples = node.sample(FIRST);

    assertThat(figures(samples)).isEqualTo(expected);
    assertThat(samples.notes().get(0)).contains(note);
  }

  @Test
  void goesOnOnceTheDriverAnswers() throws IOException {
    node.answer("list", "NVIDIA-SMI has failed because it couldn't communicate with the driver.\n");
    assertThat(node.sample(FIRST).notes()).singleElement().asString().contains("has failed");

    node.gpus(4);

    GpuSamples samples = node.awaitSamples(now -> figures(now).equals("10% 1G/40G"));
    assertThat(samples.gpus().get(0).history()).startsWith("-");
  }

  @Test
  void saysThatNvidiaSmiIsMissing() throws IOException {
    // Only the sampler is to miss it, also on a machine that has a real one.
    node.start(FIRST + "; type() { [[ $2 != nvidia-smi ]] && builtin type \"$@\"; }");

    assertThat(node.awaitSamples(any -> true).notes().get(0)).contains("not on the job's PATH");
  }

  @Test
  void startsNoSecondNvidiaSmiBesideOneThatCannotBeKilledAndEndsWithoutIt() throws IOException {
    // A process that has left both the group and the tree is out of the sampler's reach.
    node.answer(
        "figures.sh",
        """
        (set -m; for n in {1..1200}; do [[ -e figures.sh ]] || break; sleep 0.1; done &)
        exec sleep 120
        """);
    Process wrapper = node.start(FIRST);
    try {
      GpuSamples samples = node.awaitSamples(now -> now.rounds() >= 2);
      node.finish();

      assertThat(figures(samples)).isEqualTo("- -");
      assertThat(samples.notes()).containsExactly("nvidia-smi did not answer in time.");
      assertThat(node.calls("figures") + node.calls("processes")).isEqualTo(2);
      assertThat(wrapper.exitValue()).isZero();
      assertThat(Files.readString(node.run.resolve("done"))).doesNotContain("open", "lost");
    } finally {
      Files.delete(node.bin.resolve("figures.sh"));
    }
  }

  @Test
  @EnabledOnOs(OS.LINUX)
  void keepsTheOldFileWhileTheDiskIsFullAndLosesNoSample() throws IOException {
    node.answer(
        "figures.sh",
        """
        case $(grep -c figures calls) in
          3) ln -s /dev/full ../runs/key-1/.gpus ;;
          6) rm ../runs/key-1/.gpus && cp ../runs/key-1/gpus meanwhile ;;
        esac
        """);
    node.start(FIRST);

    GpuSamples later = node.awaitSamples(now -> now.rounds() >= 6);

    assertThat(GpuNode.parse(Files.readAllBytes(node.bin.resolve("meanwhile")), 1))
        .map(GpuSamples::rounds)
        .hasValue(2L);
    assertThat(later.gpus().get(0).samples()).isEqualTo(later.rounds());
  }

  @Test
  void changesNoVariableOfTheCommandAndIsGoneWhenTheJobIsDone() throws IOException {
    node.command("echo $interval $LC_ALL");
    Process wrapper = node.start(FIRST + " interval=mine LC_ALL=POSIX");
    node.awaitSamples(now -> now.rounds() >= 2);
    List<ProcessHandle> children = wrapper.children().toList();

    node.finish();

    assertThat(node.run.resolve("stdout")).hasContent("mine POSIX");
    assertThat(Files.getLastModifiedTime(node.run.resolve("gpus")))
        .isLessThanOrEqualTo(Files.getLastModifiedTime(node.run.resolve("done")));
    SOON.until(() -> children.stream().allMatch(child -> child.info().command().isEmpty()));
  }

  @Test
  @EnabledOnOs(OS.LINUX)
  void isNoReceiverOfTheWarningAndOutlivesIt() throws Exception {
    Files.writeString(node.run.resolve("warn.sh"), Scripts.load("wrapper/warn.sh").text());
    Process wrapper = node.start(FIRST + "; berth_grace=600");
    node.awaitSamples(now -> now.rounds() >= 1);

    new ProcessBuilder("bash", "-c", "kill -USR2 " + wrapper.pid()).start().waitFor();

    SOON.until(() -> Files.readString(node.run.resolve(".signals-1")).contains("USR2 nobody"));
    long rounds = node.samples().orElseThrow().rounds();
    assertThat(node.awaitSamples(now -> now.rounds() > rounds).notes()).isEmpty();
  }

  @Test
  void keepsExactTotalsInAFileThatDoesNotGrow() throws Exception {
    List<Integer> percents = new Random(17).ints(1100, 0, 101).boxed().toList();
    // The readings come with no process and no pause, and only the last round is saved.
    String script =
        """
        berth_job=$PWD BERTH_ATTEMPT=1 BERTH_GPUS=1 percents=(%s)
        berth_find_gpus() { ids=(GPU-0) names=(A100); }
        berth_ask_smi() { lines=("GPU-0, ${percents[rounds]}, $((rounds == 77 ? 9000 : 5)), 40960"); }
        sleep() {
          while ((rounds < ${#percents[@]})); do berth_take_gpu_sample; done
          berth_save_gpu_samples
          exit
        }
        PATH=../../bin:$PATH
        berth_sample_gpus
        """
            .formatted(percents.stream().map(String::valueOf).collect(Collectors.joining(" ")));
    new ProcessBuilder("bash", "-c", Scripts.load("gpu/sampler.sh").text() + script)
        .directory(node.run.toFile())
        .start()
        .waitFor();

    SampledGpu gpu = node.samples().orElseThrow().gpus().get(0);

    assertThat(gpu.utilization())
        .hasValue(percents.stream().mapToInt(n -> n).sum() / (100.0 * percents.size()));
    assertThat(gpu.peakMemoryBytes()).hasValue(9000L << 20);
    assertThat(gpu.history()).matches("[3-5]{18}");
    assertThat(Files.size(node.run.resolve("gpus"))).isLessThan(100);
  }

  private Profile profile() {
    return Profile.local()
        .workDir(folder + "/work")
        .with("path", node.bin.toString())
        .with("direct.cpus", "8")
        .with("loginEnv.CUDA_VISIBLE_DEVICES", "2,3")
        .with("loginEnv.BERTH_GPU_SAMPLE_MS", "50");
  }

  @Test
  void showsEachPointItsOwnGpuWhileItRunsAndAfterwards() {
    node.answer("figures", "%s, 0, 0, 40960\n%s, 80, 3072, 40960\n".formatted(uuid(2), uuid(3)));
    try (Cluster cluster = Cluster.connect(profile())) {
      List<Job> jobs =
          cluster
              .submit(SweepSpec.of(Grid.of("n", 0, 1), point -> JobSpec.of(gpu(1), "sleep 120")))
              .jobs();
      try {
        SOON.until(
            () -> jobs.get(0).usage().toString().contains("never used in any sample so far"));
        SOON.until(() -> jobs.get(1).usage().toString().contains("MIG slice with 5G may do"));
      } finally {
        jobs.forEach(Job::cancel);
        jobs.forEach(Job::await);
      }

      Usage usage = jobs.get(1).usage();
      assertThat(usage.gpus().get(0).name()).isEqualTo(GpuNode.A100);
      assertThat(usage.gpus().get(0).utilization()).hasValue(0.8);
      assertThat(usage.gpus().get(0).peakMemoryBytes()).hasValue(3L << 30);
      assertThat(jobs.get(0).usage().gpus().get(0).utilization()).hasValue(0);
    }
  }

  @Test
  void samplesAnAllocationAndDoesNotKeepItAlive() {
    try (Cluster cluster = Cluster.connect(profile().with("idleTimeout", "1s"));
        Allocation allocation = cluster.allocate(gpu(1))) {
      allocation.run(
          "until grep -q '^gpu [1-9]' %s/work/runs/*/gpus; do sleep 0.05; done".formatted(folder));

      allocation.job().await(Duration.ofMinutes(1));

      assertThat(allocation.job().explain()).contains("idleTimeout");
      assertThat(allocation.job().usage().gpus().get(0).utilization()).hasValue(0.3);
    }
  }

  @Test
  void tellsWhoWaitsForACommandThatTheAllocationsGpuIdles() throws IOException {
    // For a share of a GPU the sampler writes once and leaves the file to this test.
    Profile profile = profile().with("loginEnv.CUDA_MPS_ACTIVE_THREAD_PERCENTAGE", "50");
    Path told = folder.resolve("told");
    ConnectOptions listening =
        ConnectOptions.defaults()
            .progress(
                news -> {
                  if (news.message().contains("its GPU idle for 20m")) {
                    told.toFile().mkdir();
                  }
                });
    try (Cluster first = Cluster.connect(profile);
        Allocation held = first.allocate(gpu(1));
        Cluster second = Cluster.connect(profile, listening)) {
      Path run = folder.resolve("work/runs/" + held.job().id());
      SOON.until(() -> Files.exists(run.resolve("gpus")));
      Files.writeString(
          run.resolve("gpus"), "1 1 1 30000 41 1205\ngpu 41 0 41 41 4 40960 0 A100\nend\n");
      Path start = run.resolve("attempt-1");
      Files.writeString(start, Files.readString(start).replaceFirst("\\d+", "1700000000"));

      Command waits = Command.shell("until [[ -e $TOLD ]]; do sleep 0.05; done");
      Result result =
          second
              .allocation(held.job().id())
              .start(waits.env("TOLD", told.toString()))
              .await(Duration.ofMinutes(1));

      assertThat(result.exitCode()).isZero();
    }
  }

  @Test
  void measuresNothingForGpusThatTheProfileMakesUp() {
    try (Cluster cluster = Cluster.connect(profile().with("direct.gpus", "2"))) {
      Job job =
          cluster.submit(gpu(1), "until [[ -e $BERTH_OUTPUT_DIR/../gpus ]]; do sleep 0.05; done");
      job.await(Duration.ofMinutes(1));

      assertThat(job.usage().gpus()).singleElement().hasToString("GPU: use -, peak memory -");
      assertThat(job.usage().toString()).contains("direct.gpus");
    }
  }
}
