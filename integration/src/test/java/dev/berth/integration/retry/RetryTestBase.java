package dev.berth.integration.retry;

import static dev.berth.JobState.FAILED;
import static dev.berth.JobState.SUCCEEDED;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.berth.Cluster;
import dev.berth.Command;
import dev.berth.Grid;
import dev.berth.Job;
import dev.berth.JobSpec;
import dev.berth.Project;
import dev.berth.Sweep;
import dev.berth.SweepSpec;
import dev.berth.testkit.FaultyLink;
import dev.berth.testkit.FaultyLink.Direction;
import dev.berth.testkit.contract.Contract;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Retries on a real scheduler. */
abstract class RetryTestBase extends Contract {
  private static final String NEEDS_MEMORY =
      """
      echo step >>"$BERTH_CHECKPOINT_DIR/steps"
      echo old code $(cat "$BERTH_CHECKPOINT_DIR/steps")
      [ "$BERTH_MEMORY_MB" -ge %d ]
      """;

  @Test
  void anotherClientRetriesWithMoreMemoryTheOldCodeAndTheCheckpoint(@TempDir Path project)
      throws IOException {
    Files.writeString(project.resolve("train.sh"), NEEDS_MEMORY.formatted(256));
    Command train = Command.of("bash", "train.sh").from(Project.at(project));
    Job first = cluster().submit(JobSpec.of(SMALL.memory("128M"), train));
    assertEquals("old code step\n", assertEnds(FAILED, first).stdout());
    Files.writeString(project.resolve("train.sh"), "echo new code");

    Job old = connect(fixture().profile()).job(first.id());
    Job again = old.retry(s -> s.resources(s.resources().memory("256M")));

    assertEquals("old code step step\n", assertEnds(SUCCEEDED, again).stdout());
    assertEquals("step\n", cluster().files().read(first.checkpointDirectory() + "/steps"));
    assertEquals(
        JobSpec.of(SMALL.memory("256M"), train), cluster().job(again.id()).spec().orElseThrow());
  }

  @Test
  void aSweepsFailedPointsRunOnceWithMoreMemoryThoughTheReplyIsLost() {
    // No point asks for 256M at first, since HTCondor may hand its slot on to another point.
    Map<Integer, Integer> neededByAsked = Map.of(128, 256, 110, 110, 100, 256);
    SweepSpec spec =
        SweepSpec.of(
            Grid.of("asked", 128, 110, 100),
            p ->
                JobSpec.of(
                    SMALL.memory(p.get("asked") + "M"),
                    NEEDS_MEMORY.formatted(neededByAsked.get(p.getInt("asked")))));
    Sweep sweep = cluster().submit(spec).await(PATIENCE);
    assertEquals(Map.of(SUCCEEDED, 1, FAILED, 2), sweep.counts());
    FaultyLink link = fixture().link();
    Cluster other = connect(fixture().linkedProfile());
    Sweep same = other.sweep(sweep.id());
    String retries = sweep.outputDirectory().replaceFirst("outputs$", "retries");
    link.cutWhen(Direction.FROM_CLUSTER, () -> cluster().files().exists(retries));

    List<Job> retried =
        same.retryFailed(s -> s.resources(s.resources().memory("256M")).resumable());

    assertTrue(link.connections() > 1);
    assertEquals(
        List.of(sweep.id() + ".0.1", sweep.id() + ".2.1"), retried.stream().map(Job::id).toList());
    assertEquals(
        List.of("old code step step\n", "old code step\n", "old code step step\n"),
        sweep.await(PATIENCE).jobs().stream()
            .map(job -> assertEnds(SUCCEEDED, job).stdout())
            .toList());
  }
}
