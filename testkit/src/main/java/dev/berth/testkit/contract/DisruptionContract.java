package dev.berth.testkit.contract;

import static dev.berth.JobState.PREEMPTED;
import static dev.berth.JobState.RUNNING;
import static dev.berth.JobState.SUCCEEDED;
import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.berth.Job;
import dev.berth.JobResult;
import dev.berth.JobSpec;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

/** Preemption and a stalled controller. These tests need the cluster to themselves. */
public abstract class DisruptionContract extends Contract {
  /** Slurm's commands give up after 10 seconds, and queue the job all the same. */
  private static final Duration STALL = Duration.ofSeconds(13);

  /** Makes the contract. */
  protected DisruptionContract() {}

  @Test
  void submitsOnceAndEndsNoJobWhileTheControllerIsStalled() {
    Job running = cluster().submit(SMALL, gate("go"));
    awaitState(running, RUNNING);

    CompletableFuture<Job> submitted;
    fixture().stallController(true);
    try {
      submitted =
          CompletableFuture.supplyAsync(
              () -> cluster().submit(SMALL, "echo ran >>" + file("runs")));
      await().during(STALL).until(() -> !submitted.isDone() && running.state() == RUNNING);
    } finally {
      fixture().stallController(false);
    }

    assertEnds(SUCCEEDED, submitted.join());
    open("go");
    assertEnds(SUCCEEDED, running);
    awaitEmptyQueue();
    assertEquals(List.of("ran"), lines("runs"));
  }

  @Test
  void resumesAfterPreemptionOnlyIfAsked() {
    String line =
        "echo \"attempt $BERTH_ATTEMPT\"; [ $BERTH_ATTEMPT = 2 ] && exit; " + gate("never");
    Job resumable = cluster().submit(JobSpec.of(SMALL, line).resumable());
    awaitOutput(resumable, "attempt 1");
    fixture().preempt(resumable);

    JobResult resumed = assertEnds(SUCCEEDED, resumable);
    assertEquals(List.of(PREEMPTED, SUCCEEDED), attemptStates(resumed));
    assertEquals("attempt 1\nattempt 2\n", resumed.stdout());

    Job once = cluster().submit(SMALL, line);
    awaitOutput(once, "attempt 1");
    fixture().preempt(once);

    assertEquals("attempt 1\n", assertEnds(PREEMPTED, once).stdout());
  }
}
