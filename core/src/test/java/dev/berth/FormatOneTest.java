package dev.berth;

import static dev.berth.JobState.CANCELLED;
import static dev.berth.JobState.FAILED;
import static dev.berth.JobState.SUCCEEDED;
import static dev.berth.JobState.TIMED_OUT;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Opens run directories that release 0.1.0 left on Slurm. Never write the archive anew. */
class FormatOneTest {
  private static final String RESUMED = "key-b4c05df04575822cec85";
  private static final String WITHDRAWN = "20261225-075137-ckaar6jz";
  private static final String SWEEP = "20261225-075141-5bjzw7hs";

  private final Path work;
  private final Cluster cluster;

  FormatOneTest(@TempDir Path work) throws Exception {
    RunArchives.unpack("runs-format-1.tar", work);
    this.work = work;
    this.cluster = Cluster.connect(Profile.local().workDir(work.toString()));
  }

  @AfterEach
  void close() {
    cluster.close();
  }

  @Test
  void opensAJobWithTwoAttemptsByItsIdAndItsKey() {
    Job job = cluster.job(RESUMED);
    JobResult result = job.await().orThrow();

    assertEquals(List.of("resnet", "163"), List.of(job.name(), job.schedulerId()));
    assertEquals(
        List.of(TIMED_OUT, SUCCEEDED), result.attempts().stream().map(Attempt::state).toList());
    assertEquals(10, result.attempts().get(1).stdoutOffset());
    assertEquals(
        List.of("attempt 1\nattempt 2\n", "warning\n"), List.of(result.stdout(), result.stderr()));
    assertEquals(Optional.of(Duration.ofSeconds(12)), job.usage().requested().time());
    assertEquals(job, cluster.submit(JobSpec.of(Berth.cpu(1), "false").key("run-7")));
  }

  @Test
  void itsRunsHaveNoMetricsWhichIsNoError() {
    assertEquals(List.of(), cluster.job(RESUMED).metrics().names());
    assertEquals(List.of(), cluster.sweep(SWEEP).metrics().names());
  }

  @Test
  void opensARecordedEnding() {
    JobResult result = cluster.job(WITHDRAWN).await();

    assertEquals(CANCELLED, result.state());
    assertEquals("by user49, through Berth", result.reason());
  }

  @Test
  void opensASweepWithARetry() {
    List<Job> jobs = cluster.sweep(SWEEP).await().jobs();

    assertEquals(List.of(SWEEP + ".0", SWEEP + ".1.1"), jobs.stream().map(Job::id).toList());
    assertEquals(
        List.of("seed 1\n", "seed 2\n"),
        jobs.stream().map(job -> job.await().orThrow().stdout()).toList());
    JobResult firstTry = cluster.job(SWEEP + ".1").await();
    assertEquals(
        List.of(FAILED, OptionalInt.of(3)), List.of(firstTry.state(), firstTry.exitCode()));
  }

  @Test
  void theHistoryShowsWhatIsKnownOfThem() {
    History history = cluster.history();

    assertEquals(
        List.of(SWEEP + " SUCCEEDED", WITHDRAWN + " CANCELLED", RESUMED + " SUCCEEDED"),
        history.runs().stream().map(run -> run.id() + " " + run.state()).toList());
    assertEquals(Map.of(SUCCEEDED, 2), history.runs().get(0).counts());
    RunInfo resumed = history.latest("resnet");
    assertEquals(Optional.empty(), resumed.code());
    assertEquals(Optional.of(Duration.ofSeconds(12)), resumed.resources().time());
    assertEquals(resumed, cluster.job(RESUMED).info());
    assertTrue(cluster.job(SWEEP + ".1").info().command().endsWith("(the sweep's first point)"));
  }

  @Test
  void neitherOpensNorPrunesARunOfANewerFormat() throws Exception {
    Path spec = work.resolve("runs/" + RESUMED + "/spec.json");
    Files.writeString(spec, Files.readString(spec).replace("\"format\" : 1", "\"format\" : 2"));

    assertThrows(ClusterException.class, () -> cluster.job(RESUMED));
    assertEquals(List.of(WITHDRAWN, SWEEP), cluster.prune(Duration.ZERO));
    assertTrue(Files.exists(spec));
  }
}
