package dev.berth.integration.direct;

import static dev.berth.Berth.gpu;
import static dev.berth.JobState.OUT_OF_MEMORY;
import static dev.berth.JobState.PENDING;
import static dev.berth.JobState.PREEMPTED;
import static dev.berth.JobState.SUCCEEDED;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.berth.Attempt;
import dev.berth.Cluster;
import dev.berth.Grid;
import dev.berth.Job;
import dev.berth.JobResult;
import dev.berth.JobSpec;
import dev.berth.Profile;
import dev.berth.RefusedException;
import dev.berth.Sweep;
import dev.berth.SweepSpec;
import dev.berth.testkit.JobFaults;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What a user's unit test can do with no Docker and no GPU. */
class JobFaultsTest {
  private static final Duration PATIENCE = Duration.ofMinutes(2);
  private Cluster cluster;

  @BeforeEach
  void connect(@TempDir Path work) {
    Profile profile = Profile.local().workDir(work + "/it's work");
    cluster = Cluster.connect(profile.with("direct.gpus", "2").with("direct.cpus", "8"));
  }

  @AfterEach
  void close() {
    cluster.cancelAll();
    cluster.close();
  }

  @Test
  void jobsTakeTurnsOnTheGpusThatTheProfileCounts() {
    Job both = cluster.submit(gpu(2, "h100"), "echo $CUDA_VISIBLE_DEVICES $BERTH_GPUS; sleep 600");
    Job next = cluster.submit(gpu(1), "echo $CUDA_VISIBLE_DEVICES");
    awaitOutput(both);

    assertEquals(PENDING, next.state());
    assertTrue(cluster.availability().toString().contains("0/2"), cluster.availability()::toString);
    assertThrows(RefusedException.class, () -> cluster.submit(gpu(3), "true"));
    JobFaults.preempt(cluster, both);

    assertEquals(PREEMPTED, both.await(PATIENCE).state());
    assertEquals("0,1 2\n", both.await().stdout());
    assertEquals("0\n", next.await(PATIENCE).orThrow().stdout());
    assertThrows(IllegalStateException.class, () -> JobFaults.preempt(cluster, next));
  }

  /** The slow save outlasts the five seconds that a cancelled job gets. */
  @ParameterizedTest
  @ValueSource(ints = {0, 8})
  void aPreemptedResumableJobSavesAndRunsAgain(int secondsToSave) {
    String train =
        """
        cd "$BERTH_CHECKPOINT_DIR"
        ((BERTH_ATTEMPT == 1)) || { cat step || cat ../.signals-1; exit; }
        trap 'sleep %d; echo saved >step; exit 1' USR2
        echo ready; sleep 600 & wait
        """
            .formatted(secondsToSave);
    Job job = cluster.submit(JobSpec.of(gpu(1).time("1h"), train).resumable());
    awaitOutput(job);

    JobFaults.preempt(cluster, job);

    JobResult result = job.await(PATIENCE);
    assertEquals("ready\nsaved\n", result.stdout());
    assertEquals(
        List.of(PREEMPTED, SUCCEEDED), result.attempts().stream().map(Attempt::state).toList());
  }

  @Test
  void onePointOfASweepRunsOutOfMemoryAndIsNotResumed() {
    Sweep sweep =
        cluster.submit(
            SweepSpec.of(
                Grid.of("seconds", 0, 600),
                point -> JobSpec.of(gpu(1), "sleep " + point.get("seconds")).resumable()));

    JobFaults.outOfMemory(cluster, sweep.jobs().get(1));

    assertEquals(
        List.of(SUCCEEDED, OUT_OF_MEMORY),
        sweep.await(PATIENCE).jobs().stream().map(Job::state).toList());
    assertEquals(1, sweep.jobs().get(1).attempts().size());
  }

  private static void awaitOutput(Job job) {
    await().atMost(PATIENCE).until(() -> job.stdoutLog().size() > 0);
  }
}
