package dev.berth.internal.job;

import static dev.berth.Berth.cpu;
import static dev.berth.JobState.CANCELLED;
import static dev.berth.JobState.FAILED;
import static dev.berth.JobState.HELD;
import static dev.berth.JobState.LOST;
import static dev.berth.JobState.NODE_FAILED;
import static dev.berth.JobState.OUT_OF_MEMORY;
import static dev.berth.JobState.PENDING;
import static dev.berth.JobState.PREEMPTED;
import static dev.berth.JobState.RUNNING;
import static dev.berth.JobState.SUCCEEDED;
import static dev.berth.JobState.TIMED_OUT;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.berth.JobState;
import dev.berth.internal.job.StateResolver.Placement;
import dev.berth.internal.rundir.After;
import dev.berth.internal.rundir.JobShape;
import dev.berth.internal.rundir.Markers;
import dev.berth.internal.rundir.Markers.Ending;
import dev.berth.internal.rundir.RunSpec.Kind;
import dev.berth.spi.JobStatus;
import java.time.Duration;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import org.junit.jupiter.api.Test;

/** Each job has a limit of an hour, starts at second 1000, and allows its files 90 seconds. */
class StateResolverTest {
  @Test
  void takesAnUndisturbedExitFromTheMarkersAlone() {
    assertFalse(once().done("SUCCEEDED 1010 0 none").is(SUCCEEDED).mustRecord());
    assertEquals(OptionalInt.of(7), once().done("FAILED 1010 7 none").ends(FAILED).exitCode());
    once().done("STOPPED 4600 143 limit").is(TIMED_OUT);
    once().done("STOPPED 1010 143 cancelled").cancelled().says(CANCELLED, "by ada");
    job(1).done("FAILED 1000 - logs").says(FAILED, "cannot be written");
  }

  @Test
  void saysThatAnAllocationWasIdleEvenWithoutItsNote() {
    String exit = "SUCCEEDED 1010 0 none";
    once().allocation().done(exit).says(SUCCEEDED, "was idle");
    once().allocation().done(exit).with("note", "idle for 5m\n").says(SUCCEEDED, "for 5m");
    assertEquals("", once().allocation().done("FAILED 1010 1 none").ends(FAILED).reason());
    assertEquals("", once().done(exit).ends(SUCCEEDED).reason());
  }

  @Test
  void keepsAnEndingThatALateCancelFollows() {
    once().done("SUCCEEDED 1010 0 none").cancelled().is(SUCCEEDED);
    once().done("STOPPED 4600 143 limit").cancelled().is(TIMED_OUT);
    once().done("FAILED 1010 7 none").with("result", "LOST 1 - LOST\n\n").is(LOST);
  }

  @Test
  void asksTheSchedulerWhyACommandWasKilled() {
    for (String exit : List.of("FAILED 1010 137 none", "STOPPED 1010 143 terminated")) {
      assertTrue(once().done(exit).is(RUNNING).unsettled());
      for (JobState word : List.of(OUT_OF_MEMORY, TIMED_OUT, PREEMPTED, NODE_FAILED, CANCELLED)) {
        assertTrue(once().done(exit).gone(1, 0).records(word).is(word).mustRecord());
      }
    }
    once().done("FAILED 1010 137 none").gone(1, 0).records(FAILED).says(FAILED, "signal 9");
  }

  @Test
  void seesOutOfMemoryWhateverTheExitCode() {
    Ending worker =
        once()
            .done("SUCCEEDED 1010 0 memory")
            .gone(1, 0)
            .records(OUT_OF_MEMORY)
            .ends(OUT_OF_MEMORY);
    assertEquals(OptionalInt.of(0), worker.exitCode());
    once().done("SUCCEEDED 1010 0 memory").is(RUNNING);
    once().done("SUCCEEDED 1010 0 memory").gone(1, 0).records(SUCCEEDED).is(SUCCEEDED);
    once().done("FAILED 1010 137 memory").gone(1, 0).records(FAILED).is(OUT_OF_MEMORY);
    once().done("FAILED 1010 137 memory").gone(2, 0).records().is(OUT_OF_MEMORY);
    once().gone(1, 0).records(OUT_OF_MEMORY).is(OUT_OF_MEMORY);
  }

  @Test
  void endsNoJobOnFailedPolls() {
    once().is(RUNNING);
    job(1).is(PENDING);
    // The queue answers, and the records do not.
    once().gone(50, 100_000).is(RUNNING);
    job(1).gone(50, 100_000).is(PENDING);
  }

  @Test
  void losesAJobOnlyAfterTwoQueriesAndTheGrace() {
    once().gone(1, 100).records().is(RUNNING);
    once().gone(5, 80).records().is(RUNNING);
    assertTrue(once().gone(2, 100).records().is(LOST).mustRecord());
    job(1).gone(2, 100).records().is(LOST);
  }

  @Test
  void believesARecordOfARunningJobForAWhileOnly() {
    once().gone(9, 800).records(RUNNING).is(RUNNING);
    once().gone(9, 1000).records(RUNNING).is(LOST);
    once().done("FAILED 1010 137 none").gone(2, 100).records(RUNNING).is(FAILED);
  }

  @Test
  void waitsForAnExitThatIsLate() {
    once().gone(5, 80).records(SUCCEEDED).is(RUNNING);
    once().done("SUCCEEDED 1010 0 none").gone(5, 80).records(SUCCEEDED).is(SUCCEEDED);
    once().gone(5, 100).records(SUCCEEDED).says(SUCCEEDED, "no record of its exit");
    job(3).ran("STOPPED 4500 140 limit").gone(5, 100).records(PREEMPTED, SUCCEEDED).is(SUCCEEDED);
  }

  @Test
  void endsAJobThatWasKilledBeforeItsFirstLine() {
    for (JobState word : List.of(CANCELLED, PREEMPTED, NODE_FAILED, OUT_OF_MEMORY)) {
      assertEquals(List.of(), job(1).gone(1, 0).records(word).ends(word).causes());
    }
    job(1).gone(2, 5).records(FAILED).is(PENDING);
    job(1).gone(3, 11).records(FAILED).says(FAILED, "before its first line");
  }

  @Test
  void showsAJobThatWillRunAgainAsPending() {
    job(3).ran("STOPPED 4500 140 limit").is(PENDING);
    job(3).ran("STOPPED 1010 143 terminated").queued(RUNNING).is(PENDING);
    job(3).ran("STOPPED 1010 143 terminated").queued(HELD).is(HELD);
    job(3).started().queued(PENDING).is(PENDING);
    job(3).started().gone(1, 0).records(NODE_FAILED).is(RUNNING);
    job(3).started().gone(2, 2).records(NODE_FAILED).is(NODE_FAILED);
  }

  @Test
  void putsTheWrappersTimerBeforeARecordThatCallsARequeueAPreemption() {
    Ending last =
        job(2)
            .ran("STOPPED 4500 140 limit")
            .started()
            .done("STOPPED 4500 140 limit")
            .ends(TIMED_OUT);
    assertEquals(List.of(TIMED_OUT, TIMED_OUT), last.causes());
    assertEquals("all 2 attempts are used", last.reason());
    job(3).ran("STOPPED 4500 140 limit").gone(2, 2).records(PREEMPTED).is(TIMED_OUT);
    job(2)
        .ran("STOPPED 4500 140 limit")
        .started()
        .done("FAILED 1010 137 none")
        .gone(1, 0)
        .records(PREEMPTED, FAILED)
        .is(FAILED);
  }

  @Test
  void keepsASuccessThatTheSchedulerTakesForAPreemption() {
    job(3).started().done("SUCCEEDED 1010 0 terminated").queued(PENDING).is(SUCCEEDED);
    job(3)
        .started()
        .done("SUCCEEDED 1010 0 terminated")
        .gone(1, 0)
        .records(PREEMPTED)
        .is(SUCCEEDED);
  }

  @Test
  void tellsACancelledAttemptFromACancelledWait() {
    String term = "STOPPED 1010 143 terminated";
    assertEquals(
        List.of(CANCELLED),
        job(3).ran(term).gone(1, 0).records(CANCELLED).ends(CANCELLED).causes());
    assertEquals(
        List.of(PREEMPTED),
        job(3).ran(term).gone(1, 0).records(PREEMPTED, CANCELLED).ends(CANCELLED).causes());
    assertEquals(
        List.of(TIMED_OUT),
        job(3).ran("STOPPED 4500 140 limit").cancelled().gone(1, 0).ends(CANCELLED).causes());
  }

  @Test
  void waitsALittleForTheRecordsToNameWhoCancelled() {
    once().queued(CANCELLED).gone(1, 0).records(RUNNING).is(RUNNING);
    once().queued(CANCELLED).gone(4, 14).records(RUNNING).is(CANCELLED);
    once().queued(CANCELLED).gone(1, 0).records().is(RUNNING);
    once().queued(CANCELLED).gone(4, 14).records().is(CANCELLED);
    job(1).queued(CANCELLED).gone(4, 14).records(NODE_FAILED).is(NODE_FAILED);
  }

  @Test
  void readsATermSignalByTheClockWhereThereAreNoRecords() {
    once().done("STOPPED 4598 143 terminated").gone(2, 0).records().is(TIMED_OUT);
    once().done("STOPPED 1010 143 terminated").gone(2, 0).records().says(CANCELLED, "TERM");
  }

  @Test
  void leavesAKeyFreeIfItsJobNeverReachedTheScheduler() {
    Case job = job(1).gone(2, 100).records();
    job.placement = Placement.UNCONFIRMED;
    assertFalse(job.is(LOST).mustRecord());

    Case point = job(1);
    point.placement = Placement.WAITING_FOR_ROOM;
    point.is(PENDING);
    point.cancelled().is(CANCELLED);
  }

  @Test
  void waitsForRecordsThatAreBehindTheQueueToSayWhatStoppedTheLastAttempt() {
    Case lost =
        job(2).ran("STOPPED 1010 143 terminated").started().done("STOPPED 1030 - restarted");
    lost.queued(PENDING).is(PENDING);
    lost.queued(FAILED).gone(1, 0).is(RUNNING);
    lost.records(PREEMPTED, RUNNING).is(RUNNING);
    lost.records(PREEMPTED, NODE_FAILED, FAILED).is(NODE_FAILED);
    lost.records(PREEMPTED, NODE_FAILED, PENDING).gone(9, 100).is(NODE_FAILED);
  }

  private static Case job(int maxAttempts) {
    return new Case(maxAttempts);
  }

  private static Case once() {
    return job(1).started();
  }

  private static final class Case {
    private final int maxAttempts;
    private final Map<String, String> files = new HashMap<>();
    private Placement placement = Placement.QUEUED;
    private Kind kind = Kind.JOB;
    private int attempts;
    private Optional<JobStatus> status = Optional.empty();
    private Optional<List<JobStatus>> history = Optional.empty();
    private int absences;
    private Duration absent = Duration.ZERO;

    Case(int maxAttempts) {
      this.maxAttempts = maxAttempts;
    }

    Case with(String marker, String text) {
      files.put(marker, text);
      return this;
    }

    Case allocation() {
      kind = Kind.ALLOCATION;
      return this;
    }

    Case started() {
      attempts++;
      return with("attempt-" + attempts, "1000 42 0 0 gpu01\n");
    }

    Case ran(String exit) {
      return started().with("attempt-" + attempts + ".exit", exit + "\n");
    }

    Case done(String exit) {
      return with("done", exit + "\n");
    }

    Case cancelled() {
      return with("cancelled", "by ada\n");
    }

    Case queued(JobState state) {
      status = Optional.of(word(state));
      return this;
    }

    Case gone(int queries, int seconds) {
      absences = queries;
      absent = Duration.ofSeconds(seconds);
      return this;
    }

    Case records(JobState... states) {
      history = Optional.of(Arrays.stream(states).map(Case::word).toList());
      return this;
    }

    JobSnapshot is(JobState expected) {
      JobShape shape =
          new JobShape(
              cpu(1).time("1h"),
              maxAttempts,
              Optional.empty(),
              Optional.empty(),
              Optional.empty(),
              After.NONE);
      JobSnapshot standing =
          new StateResolver(
                  JobFacts.wrapped("id", "job", kind, shape, "/run", "/run/output"),
                  placement,
                  Markers.parse(files),
                  new SchedulerReport(status, absences, absent, history, 0),
                  Duration.ofSeconds(90))
              .snapshot();
      assertEquals(expected, standing.state(), () -> files + " " + history + " gave " + standing);
      return standing;
    }

    Ending ends(JobState expected) {
      return is(expected).ending().orElseThrow();
    }

    void says(JobState expected, String words) {
      String reason = is(expected).reason();
      assertTrue(reason.contains(words), reason);
    }

    private static JobStatus word(JobState state) {
      return new JobStatus("job", 0, "42", state, "", "gpu01", OptionalInt.empty(), false);
    }
  }
}
