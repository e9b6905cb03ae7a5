package dev.berth;

import static dev.berth.Berth.cpu;
import static dev.berth.Berth.gpu;
import static dev.berth.JobState.FAILED;
import static dev.berth.JobState.SUCCEEDED;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;

import dev.berth.env.Venv;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.OptionalInt;
import java.util.OptionalLong;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * Opens run directories that release 0.2.0 left on Slurm, where a script stood in for nvidia-smi.
 * Never write the archive anew.
 */
class SecondReleaseRunsTest {
  private static final String TRAIN = "20261231-030910-nbvfrv55";
  private static final String RETRY = "20261231-030919-uccywngp";
  private static final String SEARCH = "20261231-030925-2pxp8fzn";
  private static final String REPORT = "20261231-030925-stn78nx4";
  private static final String PACKED = "20261231-030932-qsyr9scx";

  private final Cluster cluster;

  SecondReleaseRunsTest(@TempDir Path work) throws Exception {
    RunArchives.unpack("runs-0.2.0.tar.gz", work);
    this.cluster = Cluster.connect(Profile.local().workDir(work.toString()));
  }

  @AfterEach
  void close() {
    cluster.close();
  }

  @Test
  void theHistoryHasEveryRun() {
    List<RunInfo> runs = cluster.history().runs();

    assertEquals(
        List.of(PACKED, REPORT, SEARCH, RETRY, TRAIN), runs.stream().map(RunInfo::id).toList());
    assertEquals(
        List.of(SUCCEEDED, SUCCEEDED, SUCCEEDED, SUCCEEDED, FAILED),
        runs.stream().map(RunInfo::state).toList());
    assertEquals(Map.of(SUCCEEDED, 3), runs.get(0).counts());
    assertEquals(Map.of(SUCCEEDED, 2), runs.get(2).counts());
    assertEquals(OptionalInt.of(3), runs.get(4).exitCode());
    assertEquals(Optional.of(Duration.ofSeconds(5)), runs.get(4).elapsed());
  }

  @Test
  void aJobHasTheSpecThatWasSubmitted() {
    JobSpec spec = cluster.job(TRAIN).spec().orElseThrow();

    Command command =
        Command.of("bash", "train.sh")
            .from(Project.at(Path.of("/tmp/resnet")).keep("results"))
            .in(Venv.of())
            .env("LR", "0.1")
            .secretEnv("TOKEN", "given again")
            .stdin("input\n");
    assertEquals(List.of("TOKEN"), spec.command().missingSecrets());
    assertEquals(
        JobSpec.of(gpu(1).cpus(1).memory("200M").time("5m"), command)
            .name("train")
            .resumable()
            .finishedWhen("$BERTH_CHECKPOINT_DIR/model.pt"),
        spec.command(spec.command().secretEnv("TOKEN", "given again")));
  }

  @Test
  void aJobKnowsItsCode() {
    Code code = cluster.job(TRAIN).info().code().orElseThrow();

    assertEquals(Optional.of("a043e4e9eda6b4d3507a518f1d55ca1eca4496bf"), code.commit());
    assertFalse(code.isDirty());
    assertEquals(
        "/home/plain/stored/code/resnet-b9cc360e.project/20261231-030910-18fdedc7",
        code.remotePath());
  }

  @Test
  void aRetryHasItsChangeAndTheOldCodeCheckpointAndMetrics() {
    Job retry = cluster.job(RETRY);

    assertEquals("input\n", retry.await().orThrow().stdout());
    assertEquals(OptionalLong.of(300 << 20), memory(retry));
    assertEquals(cluster.job(TRAIN).info().code(), retry.info().code());
    assertEquals(
        List.of("model.pt", "step"),
        cluster.files().list(retry.checkpointDirectory()).stream().map(RemoteFile::name).toList());
    assertEquals(Map.of(1L, 0.9, 2L, 0.5), retry.metrics().series("loss"));
    assertEquals(Map.of(1L, 0.9), cluster.job(TRAIN).metrics().series("loss"));
  }

  @Test
  void aJobHasItsGpuSamples() {
    List<GpuUsage> gpus = cluster.job(RETRY).usage().gpus();

    assertEquals(List.of("NVIDIA A100"), gpus.stream().map(GpuUsage::name).toList());
    assertEquals(OptionalDouble.of(0.4), gpus.get(0).utilization());
    assertEquals(OptionalLong.of(2L << 30), gpus.get(0).peakMemoryBytes());
  }

  @Test
  void aSweepsRetryHasItsChange() {
    Sweep search = cluster.sweep(SEARCH).await();
    Job failed = cluster.job(SEARCH + ".1");
    Job changed = search.jobs().get(1);

    assertEquals(List.of(SEARCH + ".0", SEARCH + ".1.1"), ids(search.jobs()));
    assertEquals(List.of(FAILED, SUCCEEDED), List.of(failed.state(), changed.state()));
    assertEquals(OptionalLong.of(200 << 20), memory(failed));
    assertEquals(OptionalLong.of(300 << 20), memory(changed));
    assertEquals(OptionalLong.of(300 << 20), changed.usage().requested().memoryBytes());
    assertEquals(Map.of("WIDTH", "64", "FIXED", "1"), changed.spec().orElseThrow().command().env());
    assertEquals(search.jobs().get(0), search.metrics().lowest("loss"));
    assertEquals(OptionalDouble.of(64), search.metrics().last(changed, "loss"));
  }

  @Test
  void aJobKnowsWhoseEndItWaitedFor() {
    Job report = cluster.job(REPORT);

    assertEquals("report\n", report.await().orThrow().stdout());
    assertEquals(
        Optional.of(
            JobSpec.of(cpu(1).memory("200M").time("2m"), "echo report")
                .name("report")
                .afterEnd(cluster.sweep(SEARCH))),
        report.spec());
  }

  @Test
  void aPackedSweepHasItsPointsWithTheirWorkersIds() {
    Sweep packed = cluster.sweep(PACKED).await();
    List<Job> jobs = packed.jobs();

    assertFalse(packed.needsClient());
    assertEquals(List.of(PACKED + ".0", PACKED + ".1.1", PACKED + ".2"), ids(jobs));
    assertEquals(List.of("53_1", "55", "53_1"), jobs.stream().map(Job::schedulerId).toList());
    assertEquals(
        List.of("seed 1\n", "seed 2\n", "seed 3\n"),
        jobs.stream().map(job -> job.await().orThrow().stdout()).toList());
    assertEquals(OptionalInt.of(3), cluster.job(PACKED + ".1").await().exitCode());
    assertEquals(jobs.get(2), packed.metrics().highest("score"));
  }

  private static OptionalLong memory(Job job) {
    return job.spec().orElseThrow().resources().memoryBytes();
  }

  private static List<String> ids(List<Job> jobs) {
    return jobs.stream().map(Job::id).toList();
  }
}
