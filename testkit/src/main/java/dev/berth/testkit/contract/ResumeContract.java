package dev.berth.testkit.contract;

import static dev.berth.JobState.CANCELLED;
import static dev.berth.JobState.FAILED;
import static dev.berth.JobState.SUCCEEDED;
import static dev.berth.JobState.TIMED_OUT;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.berth.Attempt;
import dev.berth.Cluster;
import dev.berth.Job;
import dev.berth.JobResult;
import dev.berth.JobSpec;
import dev.berth.JobState;
import dev.berth.Resources;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.OptionalInt;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.Test;

/** How resumable jobs get past their time limit. For every scheduler. */
public abstract class ResumeContract extends Contract {
  /** Makes the contract. */
  protected ResumeContract() {}

  @Test
  void resumesPastTheTimeLimitWithNoClient() {
    String saves =
        """
        echo "attempt $BERTH_ATTEMPT"
        cat "$BERTH_CHECKPOINT_DIR/state" 2>/dev/null && exit
        trap 'echo saved >"$BERTH_CHECKPOINT_DIR/state"; exit 1' USR2
        """;
    // On a swamped machine, an attempt can run out of time before its first line.
    String secondEnds = "echo \"attempt $BERTH_ATTEMPT\"; [ $BERTH_ATTEMPT -ge 2 ] && exit; ";
    Cluster first = connect(fixture().profile());
    String saving = first.submit(warnedSoon(saves + gate("never"))).id();
    Job plain = first.submit(JobSpec.of(brief(), secondEnds + gate("never")).resumable());
    String deaf =
        first
            .submit(
                JobSpec.of(brief(), "trap '' USR1; " + secondEnds + gate("never"))
                    .resumable()
                    .warningSignal("USR1"))
            .id();
    String endless = first.submit(JobSpec.of(brief(), gate("never")).resumable(2)).id();
    String next = first.submit(JobSpec.of(SMALL, "true").after(plain)).id();
    first.close();

    awaitEmptyQueue();

    JobResult saved = assertEnds(SUCCEEDED, cluster().job(saving));
    assertEquals("attempt 1\nattempt 2\nsaved\n", saved.stdout());
    assertEquals(List.of(TIMED_OUT, SUCCEEDED), attemptStates(saved));
    assertEquals(List.of(0L, 10L), saved.attempts().stream().map(Attempt::stdoutOffset).toList());
    for (String id : List.of(plain.id(), deaf)) {
      JobResult resumed = assertEnds(SUCCEEDED, cluster().job(id));
      assertEquals(TIMED_OUT, resumed.attempts().get(0).state());
      assertMentions(resumed.stdout(), "attempt " + resumed.attempts().size() + "\n");
    }
    assertEquals(
        List.of(TIMED_OUT, TIMED_OUT),
        attemptStates(assertEnds(TIMED_OUT, cluster().job(endless))));
    assertEnds(SUCCEEDED, cluster().job(next));
  }

  @Test
  void showsNoEndingBetweenAttemptsAndFollowsThemAll() {
    Job job =
        cluster()
            .submit(
                JobSpec.of(
                        brief(),
                        "echo $BERTH_ATTEMPT; [ $BERTH_ATTEMPT = 2 ] && exit; " + gate("never"))
                    .resumable());
    List<JobState> seen = new CopyOnWriteArrayList<>();
    job.onStateChange(seen::add);
    List<String> lines = new ArrayList<>();

    job.stdoutLog().follow(lines::add);

    assertEquals(List.of("1", "2"), lines);
    await().until(() -> seen.stream().anyMatch(JobState::isFinal));
    assertEquals(List.of(SUCCEEDED), seen.stream().filter(JobState::isFinal).toList());
  }

  @Test
  void neverRunsAgainAfterFailureSuccessOrCancel() {
    Job failing = cluster().submit(JobSpec.of(SMALL, "echo ran; exit 3").resumable());
    Job finishing = cluster().submit(warnedSoon("trap 'exit 0' USR2; echo ran; " + gate("never")));
    Job cancelled = cluster().submit(JobSpec.of(SMALL, "echo ran; " + gate("never")).resumable());
    awaitOutput(cancelled, "ran");
    cancelled.cancel();

    assertEquals(OptionalInt.of(3), assertEnds(FAILED, failing).exitCode());
    assertEnds(SUCCEEDED, finishing);
    assertEnds(CANCELLED, cancelled);
    awaitEmptyQueue();
    for (Job job : List.of(failing, finishing, cancelled)) {
      assertEquals("ran\n", new String(job.stdoutLog().read(0, 100), UTF_8));
    }
  }

  /** A job that handles the warning must not be stopped by its limit while a busy machine lags. */
  private JobSpec warnedSoon(String line) {
    Duration toAnswer = Duration.ofMinutes(4);
    return JobSpec.of(SMALL.time(enoughFor(8).plus(toAnswer)), line)
        .resumable()
        .warningTime(toAnswer);
  }

  private Resources brief() {
    return SMALL.time(enoughFor(9));
  }
}
