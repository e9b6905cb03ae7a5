package dev.berth.internal.job;

import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.berth.JobState;
import dev.berth.Resources;
import dev.berth.internal.rundir.BatchSpec;
import dev.berth.internal.rundir.JobShape;
import dev.berth.internal.rundir.RunSpec.Kind;
import dev.berth.internal.util.Clock;
import dev.berth.internal.util.Deadline;
import dev.berth.spi.JobStatus;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import org.junit.jupiter.api.Test;

/** What time does to the scheduler's word. */
class JobTrackerTest {
  private static final Duration GRACE = Duration.ofMillis(300);

  private final JobTracker job =
      new JobTracker(
          Clock.SYSTEM,
          JobFacts.wrapped(
              "id", "name", Kind.JOB, JobShape.plain(Resources.none()), "/run", "/run/output"));

  JobTrackerTest() {
    BatchSpec spec =
        new BatchSpec(
            "name.id", "any", "host", "host", Instant.now(), List.of(), OptionalInt.empty());
    job.place(new Batch(spec, "/run", true, Optional.of("7")), 0, "7");
  }

  @Test
  void timeInWhichNobodyAskedDoesNotLoseAJob() {
    Deadline asked = Deadline.now();
    miss(asked);
    miss(asked);
    Deadline awake = Deadline.in(GRACE.multipliedBy(2));
    await().until(awake::passed);

    assertEquals(Optional.empty(), job.review(GRACE));
    miss(Deadline.now());
    assertEquals(JobState.LOST, job.review(GRACE).orElseThrow().state());
  }

  @Test
  void aReasonAgainstAWaitingJobCountsOnceItHasLasted() {
    assertFalse(isStuckAfter(0, JobState.PENDING, true));
    assertFalse(isStuckAfter(4, JobState.PENDING, false));
    assertFalse(isStuckAfter(8, JobState.PENDING, true));
    assertTrue(isStuckAfter(14, JobState.PENDING, true));
  }

  @Test
  void aHoldForAnErrorCountsAtOnce() {
    assertTrue(isStuckAfter(0, JobState.HELD, true));
  }

  @Test
  void theRecordOfTooLittleMemoryOutranksAPlainFailureInTheQueue() {
    job.miss(
        Optional.of(status(JobState.FAILED, false)),
        Optional.of(List.of(status(JobState.OUT_OF_MEMORY, false))),
        Deadline.now());

    assertEquals(JobState.OUT_OF_MEMORY, job.review(GRACE).orElseThrow().state());
  }

  private void miss(Deadline asked) {
    job.miss(Optional.empty(), Optional.of(List.of()), asked);
  }

  private boolean isStuckAfter(int seconds, JobState state, boolean stuck) {
    job.hear(status(state, stuck), Deadline.in(Duration.ofSeconds(seconds)));
    job.review(GRACE);
    return job.isStuck();
  }

  private static JobStatus status(JobState state, boolean stuck) {
    return new JobStatus("name.id", 0, "7", state, "why", "", OptionalInt.empty(), stuck);
  }
}
