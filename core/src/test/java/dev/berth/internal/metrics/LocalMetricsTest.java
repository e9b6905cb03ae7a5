package dev.berth.internal.metrics;

import static dev.berth.Berth.cpu;
import static dev.berth.Refusals.assertRefused;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.berth.Allocation;
import dev.berth.Cluster;
import dev.berth.Command;
import dev.berth.Grid;
import dev.berth.Job;
import dev.berth.JobSpec;
import dev.berth.Metrics;
import dev.berth.NotFoundException;
import dev.berth.Profile;
import dev.berth.Sweep;
import dev.berth.SweepSpec;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class LocalMetricsTest {
  private static final Duration PATIENCE = Duration.ofMinutes(3);

  // The first job is cut short in a line after its checkpoint at step 1, and fails.
  private static final String FAILS_ONCE =
      """
      exec >>"$BERTH_METRICS"
      if [ -e "$BERTH_CHECKPOINT_DIR/saved" ]; then
        echo '{"step": 2, "loss": 5}'
      else
        : >"$BERTH_CHECKPOINT_DIR/saved"
        printf '{"step": %s, "loss": %s}\\n' 1 9 2 8 3 7
        printf '{"step": 4, "lo'
        exit 1
      fi
      """;

  private final Profile profile;
  private final Cluster cluster;

  LocalMetricsTest(@TempDir Path folder) {
    profile = Profile.local().workDir(folder + "/it's work").with("direct.cpus", "4");
    cluster = Cluster.connect(profile);
  }

  @AfterEach
  void close() {
    cluster.close();
  }

  private static Path file(Job job) {
    return Path.of(job.checkpointDirectory()).resolveSibling("metrics.jsonl");
  }

  @Test
  void aRetryGoesOnFromTheOldSeriesAndLeavesItAsItWas() {
    Job first = cluster.submit(cpu(1), FAILS_ONCE);
    first.await(PATIENCE);
    Job again = first.retry();
    again.await(PATIENCE).orThrow();

    assertEquals(Map.of(1L, 9.0, 2L, 8.0, 3L, 7.0), first.metrics().series("loss"));
    first.delete();
    Metrics metrics = again.metrics();
    assertEquals(Map.of(1L, 9.0, 2L, 5.0), metrics.series("loss"));
    assertEquals(again, metrics.lowest("loss"));
    assertTrue(
        metrics.toString().matches("(?s).*\nloss +5 +2 +█▁\n2 values were replaced.*line 4 .*"),
        metrics::toString);
    assertThrows(NotFoundException.class, first::metrics);
  }

  @Test
  void aRetryWithNoCheckpointToInheritStartsWithNoMetrics() {
    Job first = cluster.submit(cpu(1), "echo '{\"loss\": 1}' >>\"$BERTH_METRICS\"; exit 1");
    first.await(PATIENCE);
    Job again = first.retry(spec -> spec.command(Command.of("true")));
    again.await(PATIENCE).orThrow();

    assertEquals(List.of("loss"), first.metrics().names());
    assertEquals(List.of(), again.metrics().names());
  }

  @Test
  void aPointsJobsShareASeriesAndAnotherClientsRetryIsTheBestJob() {
    Sweep sweep =
        cluster.submit(
            SweepSpec.of(
                Grid.of("kind", "silent", "fails"),
                p -> JobSpec.of(cpu(1), p.get("kind").equals("silent") ? "true" : FAILS_ONCE)));
    List<Job> first = sweep.await(PATIENCE).jobs();
    Job retry;
    try (Cluster other = Cluster.connect(profile)) {
      retry = other.sweep(sweep.id()).retryFailed(JobSpec::resumable).get(0);
      retry.await(PATIENCE).orThrow();
    }

    Metrics metrics = sweep.metrics();

    assertEquals(retry, metrics.succeeded().lowest("loss"));
    assertEquals(Map.of(1L, 9.0, 2L, 5.0), metrics.series(first.get(1), "loss"));
    assertEquals(Map.of(1L, 9.0, 2L, 5.0), metrics.lowest("loss").metrics().series("loss"));
    assertEquals(List.of(), first.get(0).metrics().names());
    assertFalse(Files.exists(file(first.get(0))));
    sweep.delete();
    assertThrows(NotFoundException.class, sweep::metrics);
    assertThrows(NotFoundException.class, first.get(1)::metrics);
  }

  @Test
  void aJobThatSucceedsAfterItsMetricsWereReadIsNotAmongThoseThatSucceeded() throws IOException {
    Job job = cluster.submit(cpu(1), "until [ -s \"$BERTH_METRICS\" ]; do sleep 0.05; done");
    Metrics early = job.metrics();
    Files.writeString(file(job), "{\"loss\": 1}\n");
    job.await(PATIENCE).orThrow();

    assertEquals(List.of(), early.succeeded().jobs());
    assertEquals(List.of(job), job.metrics().succeeded().jobs());
  }

  @Test
  void anAllocationsCommandsShareAFileWhoseHalfLineIsBadOnlyAtTheEnd() {
    Job job;
    try (Allocation node = cluster.allocate(cpu(1))) {
      job = node.job();
      node.run("echo '{\"x\": 1}' >>\"$BERTH_METRICS\"").orThrow();
      node.run("printf '{\"x\": 2' >>\"$BERTH_METRICS\"").orThrow();

      assertEquals(Map.of(0L, 1.0), job.metrics().series("x"));
      assertEquals(List.of(), job.metrics().badLines());
    }
    await().atMost(PATIENCE).until(() -> job.metrics().badLineCount() == 1);
  }

  @Test
  void aLargeFileIsReadWholeAndOnePastTheLimitIsRefused() throws IOException {
    Sweep sweep =
        cluster.submit(SweepSpec.of(Grid.of("n", 0, 1, 2), p -> JobSpec.of(cpu(1), "true")));
    List<Job> jobs = sweep.await(PATIENCE).jobs();
    String line = "{\"x\": 1" + " ".repeat(1000) + "}\n";
    List<Integer> counts = List.of(9000, 1, 5000);
    for (int i = 0; i < 3; i++) {
      Files.writeString(file(jobs.get(i)), line.repeat(counts.get(i)));
    }

    Metrics metrics = sweep.metrics();
    assertEquals(counts, jobs.stream().map(job -> metrics.series(job, "x").size()).toList());
    assertEquals(0, metrics.badLineCount());

    try (RandomAccessFile large = new RandomAccessFile(file(jobs.get(2)).toFile(), "rw")) {
      large.setLength((64 << 20) + 1);
    }
    assertRefused(sweep::metrics, "n=2", "67,108,865", "64 MiB", file(jobs.get(2)).toString());
    assertEquals(1, jobs.get(1).metrics().series("x").size());
  }
}
