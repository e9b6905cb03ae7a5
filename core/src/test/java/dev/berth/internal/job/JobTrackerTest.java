package dev.berth.internal.job;

import static org.assertj.core.api.Assertions.assertThat;

import dev.berth.JobState;
import dev.berth.Resources;
import dev.berth.internal.job.JobEvent.InQueue;
import dev.berth.internal.job.JobEvent.MarkersRead;
import dev.berth.internal.job.JobEvent.NotInQueue;
import dev.berth.internal.rundir.BatchSpec;
import dev.berth.internal.rundir.JobShape;
import dev.berth.internal.rundir.Markers;
import dev.berth.internal.rundir.Markers.Ending;
import dev.berth.internal.rundir.RunSpec.Kind;
import dev.berth.internal.util.Clock;
import dev.berth.internal.util.Deadline;
import dev.berth.spi.JobStatus;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import org.junit.jupiter.api.Test;

/** Which news counts, by when it was asked for. */
class JobTrackerTest {
  private static final Duration GRACE = Duration.ofHours(1);
  private static final Markers STARTED = Markers.parse(Map.of("attempt-1", "1000 7 0 0 gpu01\n"));

  private final JobTracker job =
      new JobTracker(
          Clock.SYSTEM,
          JobFacts.wrapped(
              "id", "name", Kind.JOB, JobShape.plain(Resources.none()), "/run", "/run/output"),
          Optional.empty());
  private final Deadline start = Deadline.now();

  JobTrackerTest() {
    BatchSpec spec =
        new BatchSpec(
            "name.id",
            "any",
            "host",
            "host",
            Instant.now(),
            List.of(),
            OptionalInt.empty(),
            Optional.empty());
    apply(new JobEvent.Submitted(new Batch(spec, "/run", true, Optional.of("7")), 0, "7", false));
  }

  @Test
  void aJobIsLostOnlyByAQueryThatBeganAfterTheGrace() {
    assertThat(apply(absent(start), absent(start))).isEmpty();

    assertThat(apply(absent(Deadline.in(GRACE.multipliedBy(2)))))
        .map(Ending::state)
        .contains(JobState.LOST);
  }

  @Test
  void aReasonAgainstAWaitingJobCountsOnceItHasLasted() {
    assertThat(isStuckAfter(0, JobState.PENDING, true)).isFalse();
    assertThat(isStuckAfter(4, JobState.PENDING, false)).isFalse();
    assertThat(isStuckAfter(8, JobState.PENDING, true)).isFalse();
    assertThat(isStuckAfter(14, JobState.PENDING, true)).isTrue();
  }

  @Test
  void aHoldForAnErrorCountsAtOnce() {
    assertThat(isStuckAfter(0, JobState.HELD, true)).isTrue();
  }

  @Test
  void theRecordOfTooLittleMemoryOutranksAPlainFailureInTheQueue() {
    JobEvent ended =
        new NotInQueue(
            Optional.of(status(JobState.FAILED, false)),
            Optional.of(List.of(status(JobState.OUT_OF_MEMORY, false))),
            start);

    assertThat(apply(ended)).map(Ending::state).contains(JobState.OUT_OF_MEMORY);
  }

  @Test
  void aStartMarkerOutranksWhatWasAskedForOrLoggedBeforeIt() {
    JobStatus pending = status(JobState.PENDING, false);

    apply(new MarkersRead(STARTED, Deadline.now()), new JobEvent.Logged(pending));
    apply(new InQueue(pending, start));
    apply(new MarkersRead(Markers.NONE, Deadline.now()));

    assertThat(job.state()).isEqualTo(JobState.RUNNING);
  }

  @Test
  void theEndingOfADuplicateIsNotTheJobs() {
    JobStatus duplicate =
        new JobStatus("name.id", 0, "8", JobState.FAILED, "", "", OptionalInt.of(1), false);
    apply(new NotInQueue(Optional.of(duplicate), Optional.of(List.of(duplicate)), start));
    apply(new MarkersRead(STARTED, Deadline.now()), new JobEvent.Logged(duplicate));

    JobEvent ended =
        new NotInQueue(
            Optional.of(duplicate),
            Optional.of(List.of(status(JobState.NODE_FAILED, false))),
            start);

    assertThat(apply(ended)).map(Ending::state).contains(JobState.NODE_FAILED);
  }

  @Test
  void guessesWhySomebodySentTermOnlyAfterTheRecordsHaveFailedFourTimes() {
    Map<String, String> files =
        Map.of("attempt-1", "1000 7 0 0 gpu01\n", "done", "STOPPED 1010 143 terminated\n");
    apply(new MarkersRead(Markers.parse(files), Deadline.now()));
    JobEvent failed =
        new NotInQueue(Optional.empty(), Optional.empty(), Deadline.in(GRACE.multipliedBy(2)));

    assertThat(apply(failed, failed, failed)).isEmpty();
    assertThat(apply(failed)).map(Ending::state).contains(JobState.CANCELLED);
  }

  @Test
  void anAnswerThatWasAskedForEarlierSettlesNoDoubtAndOverwritesNoLogEntry() {
    apply(new JobEvent.Logged(status(JobState.HELD, false)));
    apply(new InQueue(status(JobState.PENDING, false), start));
    assertThat(job.state()).isEqualTo(JobState.HELD);

    Deadline beforeTheDoubt = Deadline.now();
    apply(new JobEvent.Doubted(), new InQueue(status(JobState.HELD, false), beforeTheDoubt));
    assertThat(job.isDoubted()).isTrue();
  }

  @Test
  void theRecordOfALostNodeOutranksAnEvictionInTheEventLog() {
    apply(new JobEvent.Logged(status(JobState.PREEMPTED, false)));
    List<JobStatus> records = List.of(status(JobState.NODE_FAILED, false));

    assertThat(apply(new NotInQueue(Optional.empty(), Optional.of(records), Deadline.now())))
        .map(Ending::state)
        .contains(JobState.NODE_FAILED);
  }

  @Test
  void aFinalStateNeverChanges() {
    apply(new JobEvent.Ended(Ending.beforeStart(JobState.CANCELLED, "by ada")));

    apply(new MarkersRead(STARTED, Deadline.now()), new JobEvent.ActedOn());
    apply(new JobEvent.Ended(Ending.beforeStart(JobState.LOST, "")));

    assertThat(job.state()).isEqualTo(JobState.CANCELLED);
  }

  private Optional<Ending> apply(JobEvent... events) {
    return job.apply(List.of(events), GRACE);
  }

  private static JobEvent absent(Deadline asked) {
    return new NotInQueue(Optional.empty(), Optional.of(List.of()), asked);
  }

  private boolean isStuckAfter(int seconds, JobState state, boolean stuck) {
    apply(new InQueue(status(state, stuck), Deadline.in(Duration.ofSeconds(seconds))));
    return job.isStuck();
  }

  private static JobStatus status(JobState state, boolean stuck) {
    return new JobStatus("name.id", 0, "7", state, "why", "", OptionalInt.empty(), stuck);
  }
}
