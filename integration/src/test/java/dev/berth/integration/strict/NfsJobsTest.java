package dev.berth.integration.strict;

import static dev.berth.JobState.CANCELLED;
import static dev.berth.JobState.FAILED;
import static dev.berth.JobState.RUNNING;
import static dev.berth.JobState.SUCCEEDED;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;

import dev.berth.Cluster;
import dev.berth.ClusterException;
import dev.berth.Grid;
import dev.berth.Job;
import dev.berth.JobResult;
import dev.berth.JobSpec;
import dev.berth.Profile;
import dev.berth.Sweep;
import dev.berth.SweepSpec;
import dev.berth.testkit.StrictCluster;
import java.time.Duration;
import java.util.List;
import java.util.OptionalInt;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;

/** What one host writes about a job, another sees soon, whatever it has cached. */
class NfsJobsTest extends StrictTestBase {
  /** Half of the time for which NFS remembers a missing name, and enough for a slow guest. */
  private static final Duration SOON = Duration.ofSeconds(14);

  @Test
  void theEndsOfPointsAreSeenSoonWithTheirReasonsAndLogs() {
    try (Cluster cluster = Cluster.connect(profile())) {
      Sweep sweep =
          cluster.submit(
              SweepSpec.of(
                  Grid.of("code", 0, 3).and("node", "gpu01", "gpu02"),
                  p ->
                      JobSpec.of(
                          SMALL.onNode(p.get("node")),
                          "echo out; echo err >&2; exit " + p.get("code"))));

      await().until(() -> fixture().exec("find work -name done").lines().count() == 4);
      sweep.await(SOON);

      for (int i = 0; i < 4; i++) {
        int code = sweep.points().get(i).getInt("code");
        JobResult result = assertEnds(code == 0 ? SUCCEEDED : FAILED, sweep.jobs().get(i));
        assertEquals(
            List.of(OptionalInt.of(code), "", "out\n", "err\n"),
            List.of(result.exitCode(), result.reason(), result.stdout(), result.stderr()));
      }
    }
  }

  @Test
  void aFollowedLogIsSeenSoonThoughItWasMissingAndThenEmpty() {
    String line = "%s; echo first; %s; echo last; exit 3".formatted(gate("start"), gate("end"));
    try (Cluster cluster = Cluster.connect(profile())) {
      Job job = cluster.submit(JobSpec.of(SMALL, line).logDirectory(fixture().folder() + "/logs"));
      List<String> seen = new CopyOnWriteArrayList<>();
      CompletableFuture<Void> following = job.stdoutLog().followAsync(0, seen::add);

      await().until(() -> !fixture().exec("ls logs").isEmpty());
      open("start");
      await().until(() -> !fixture().exec("cat logs/*.out").isEmpty());
      await().atMost(SOON).until(() -> seen, List.of("first")::equals);

      open("end");
      await().until(() -> !fixture().exec("find work -name done").isEmpty());
      assertEquals(OptionalInt.of(3), job.await(SOON).exitCode());
      following.orTimeout(SOON.toSeconds(), TimeUnit.SECONDS).join();
      assertEquals(List.of("first", "last"), seen);
    }
  }

  /** A node keeps what is written to an open file for half a minute, unless something closes it. */
  @Test
  void aLineOfAProgramThatKeepsItsLogOpenIsSeenSoon() {
    String line = "sleep 5; echo first; : >%s; exec sleep 600".formatted(file("printed"));
    try (Cluster cluster = Cluster.connect(profile())) {
      Job job = cluster.submit(SMALL, line);
      List<String> seen = new CopyOnWriteArrayList<>();
      CompletableFuture<Void> following = job.stdoutLog().followAsync(0, seen::add);

      await().until(() -> fixture().exec("ls").contains("printed"));

      await().atMost(SOON).until(() -> seen, List.of("first")::equals);
      assertFalse(following.isDone());
    }
  }

  @Test
  void aJobIsFoundAsSoonAsAnotherHostHasMadeItsFolder() {
    Job job = connect(profile()).submit(SMALL, "true");
    assertEnds(SUCCEEDED, job);
    Cluster elsewhere = connect(profile().workDir(fixture().folder() + "/other"));
    fixture().exec("mkdir -p other/runs");
    assertThrows(ClusterException.class, () -> elsewhere.job(job.id()));

    fixture().exec("cp -a work/runs/* other/runs");

    assertEquals(SUCCEEDED, elsewhere.job(job.id()).state());
  }

  @Test
  void aNodeKnowsThatItsJobWasCancelledAndRecordsNoOtherCause() {
    Job job =
        connect(profile()).submit(JobSpec.of(SMALL, "echo started; exec sleep 600").resumable());
    await().until(() -> fixture().exec("cat work/runs/*/stdout || true").contains("started"));

    job.cancel();

    assertEnds(CANCELLED, job);
    awaitEmptyQueue();
    assertEquals(
        "cancelled\n", fixture().exec("head -n 1 work/runs/*/attempt-1.exit | cut -d' ' -f4"));
  }

  @Test
  void anAttemptFindsACheckpointThatItsNodeOnceMissed() {
    Cluster cluster = connect(profile());
    Job first = cluster.submit(SMALL, gate("go"));
    Job job =
        cluster.submit(
            JobSpec.of(SMALL.onNode("gpu01"), "cat \"$BERTH_CHECKPOINT_DIR/state\"")
                .resumable()
                .after(first));
    String checkpoint = fixture().folder() + "/work/runs/" + job.id() + "/checkpoint";
    fixture().exec("mkdir -p " + checkpoint);
    awaitState(first, RUNNING);
    StrictCluster.shared().exec("gpu01", "[ ! -e " + checkpoint + "/state ]");

    fixture().exec("echo saved >" + checkpoint + "/state");
    open("go");

    assertEquals("saved\n", assertEnds(SUCCEEDED, job).stdout());
  }

  /** Returns a profile that asks the scheduler as seldom as usual, so that files must tell. */
  private Profile profile() {
    return fixture().profile().workDir(fixture().folder() + "/work");
  }
}
