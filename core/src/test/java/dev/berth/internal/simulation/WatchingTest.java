package dev.berth.internal.simulation;

import static dev.berth.Berth.cpu;
import static dev.berth.JobState.CANCELLED;
import static dev.berth.JobState.FAILED;
import static dev.berth.JobState.HELD;
import static dev.berth.JobState.NODE_FAILED;
import static dev.berth.JobState.PENDING;
import static dev.berth.JobState.PREEMPTED;
import static dev.berth.JobState.RUNNING;
import static dev.berth.JobState.SUCCEEDED;
import static java.time.Duration.ofHours;
import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.berth.Attempt;
import dev.berth.Cluster;
import dev.berth.Job;
import dev.berth.JobException;
import dev.berth.JobResult;
import dev.berth.JobSpec;
import dev.berth.JobState;
import dev.berth.WaitTimeoutException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** How the engine follows jobs, and what that costs the cluster. All times are simulated. */
class WatchingTest {
  private static final JobSpec JOB = JobSpec.of(cpu(1), "true");

  @AutoClose private final SimulatedSite site = new SimulatedSite();

  @Test
  void seesAnUndisturbedExitAtOnceWithoutTheScheduler() {
    site.attempts(ofMinutes(10), FAILED);
    Job job = site.connect().submit(JOB);
    site.scheduler.queryFails = () -> true;

    JobResult result = job.await();

    assertThat(result.exitCode()).hasValue(Wrapper.FAILURE);
    assertThat(site.clock.elapsed()).isBetween(ofSeconds(602), ofSeconds(604));
  }

  @ParameterizedTest
  @EnumSource(names = {"PREEMPTED", "NODE_FAILED", "TIMED_OUT", "OUT_OF_MEMORY"})
  void takesAnInterruptionFromTheSchedulerAndRecordsItForLaterPrograms(JobState ending) {
    site.attempts(ofMinutes(10), ending);
    Job job = site.connect().submit(JOB);

    assertThat(job.await().state()).isEqualTo(ending);

    site.scheduler.queryFails = () -> true;
    assertThat(site.connect().job(job.id()).state()).isEqualTo(ending);
  }

  @Test
  void asksOnceAMinuteAboutAnyNumberOfRunningJobs() {
    site.attempts(ofHours(5), SUCCEEDED);
    Cluster cluster = site.connect();
    IntStream.range(0, 100).forEach(n -> cluster.submit(JOB));
    site.clock.pass(ofMinutes(5));
    site.scheduler.queryTimes.clear();
    int before = site.requests();

    site.clock.pass(ofHours(1));

    assertThat(site.scheduler.queryTimes).hasSize(60);
    assertThat(site.requests() - before).isBetween(3000, 3600);
  }

  @Test
  void asksAboutANewJobAtDoublingIntervals() {
    site.queue.slots = 0;
    site.connect().submit(JOB);

    site.clock.pass(ofMinutes(3));

    assertThat(site.scheduler.queryTimes)
        .map(Duration::toSeconds)
        .containsExactly(1L, 3L, 7L, 15L, 31L, 91L, 151L);
  }

  @Test
  void aLoopOfSubmitsDoesNotCauseAQueryEverySecond() {
    site.queue.slots = 0;
    Cluster cluster = site.connect();

    for (int n = 0; n < 300; n++) {
      cluster.submit(JOB);
      site.clock.pass(ofSeconds(1));
    }

    assertThat(site.scheduler.queryTimes).hasSizeBetween(10, 10 + 300 / 5 + 5);
  }

  @Test
  void leavesTheClusterAloneOnceAllJobsHaveEnded() {
    site.connect().submit(JOB).await();
    site.clock.pass(ofSeconds(1));
    site.scheduler.queryTimes.clear();
    int before = site.requests();

    site.clock.pass(ofHours(1));

    assertThat(site.scheduler.queryTimes).isEmpty();
    assertThat(site.requests()).isEqualTo(before);
  }

  @Test
  void takesFailedQueriesAsNoNewsAndSaysSoOnce() {
    site.attempts(ofMinutes(10), NODE_FAILED);
    site.scheduler.queryFails = () -> true;
    Job job = site.connect().submit(JOB);

    assertThatThrownBy(() -> job.await(ofHours(1)))
        .isInstanceOf(WaitTimeoutException.class)
        .hasMessageContaining("The controller does not answer.");
    assertThat(job.state()).isEqualTo(RUNNING);

    site.scheduler.queryFails = () -> false;
    assertThat(job.await().state()).isEqualTo(NODE_FAILED);
    assertThat(site.notices).hasSize(2).endsWith("It works again.");
  }

  @Test
  void findsAnExitWhoseAnnouncementWasLostByTheNextQuery() {
    site.attempts(ofMinutes(10), SUCCEEDED);
    site.disk.losesAnnouncement = () -> true;

    assertThat(site.connect().submit(JOB).await(ofMinutes(11)).state()).isEqualTo(SUCCEEDED);
  }

  @Test
  void waitsForMarkersAndLogsThatShowLate() {
    Iterator<Duration> lags = List.of(ofSeconds(0), ofSeconds(130), ofSeconds(70)).iterator();
    site.disk.lag = lags::next;

    JobResult result = site.connect().submit(JOB).await();

    assertThat(result.state()).isEqualTo(SUCCEEDED);
    assertThat(result.reason()).isEmpty();
    assertThat(result.stdout()).isEqualTo(Wrapper.OUTPUT);
  }

  @Test
  void saysSoWhenALogNeverShows() {
    Iterator<Duration> lags = List.of(ofSeconds(0), ofHours(9), ofSeconds(0)).iterator();
    site.disk.lag = lags::next;

    assertThat(site.connect().submit(JOB).await().truncated()).isTrue();
  }

  @Test
  void anAnswerFromBeforeTheStartDoesNotTakeAJobBack() {
    site.attempts(ofMinutes(10), SUCCEEDED);
    site.scheduler.answerTime = () -> ofSeconds(20);
    Job job = site.connect().submit(JOB);
    List<JobState> states = new ArrayList<>();
    IntStream.range(5, 100)
        .forEach(second -> site.clock.after(ofSeconds(second), () -> states.add(job.state())));

    site.clock.pass(ofSeconds(100));

    assertThat(states).containsOnly(RUNNING);
    assertThat(site.scheduler.queryTimes.get(0)).isLessThan(ofSeconds(2));
  }

  @Test
  void followsAJobThroughItsRequeues() {
    site.attempts(ofMinutes(3), PREEMPTED, NODE_FAILED, SUCCEEDED);

    JobResult result = site.connect().submit(JOB.resumable()).await();

    assertThat(result.attempts())
        .map(Attempt::state)
        .containsExactly(PREEMPTED, NODE_FAILED, SUCCEEDED);
  }

  @Test
  void endsAJobThatHasUsedAllItsAttempts() {
    site.attempts(ofMinutes(3), PREEMPTED);

    JobResult result = site.connect().submit(JOB.resumable(2)).await();

    assertThat(result.state()).isEqualTo(PREEMPTED);
    assertThat(result.reason()).contains("all 2 attempts are used");
  }

  @Test
  void stopsWaitingForAHeldJobUntilItIsReleased() {
    Job job = site.connect().submit(JOB);
    site.task(job).become(HELD, "the disk is full", true);

    assertThatThrownBy(job::await)
        .isInstanceOf(JobException.class)
        .hasMessageContaining("the disk is full");

    job.releaseHold();
    assertThat(job.await().state()).isEqualTo(SUCCEEDED);
  }

  @Test
  void outlastsAReasonAgainstAJobThatGoesAway() {
    site.queue.slots = 0;
    Job job = site.connect().submit(JOB);
    site.task(job).become(PENDING, "no such node", true);
    site.clock.after(
        ofSeconds(4),
        () -> {
          site.queue.slots = 1;
          site.task(job).become(PENDING, "", false);
        });

    assertThat(job.await().state()).isEqualTo(SUCCEEDED);
  }

  @Test
  void keepsCancellingWhileTheSchedulerIsDown() {
    site.attempts(ofHours(5), SUCCEEDED);
    Job job = site.connect().submit(JOB);
    site.clock.pass(ofMinutes(1));
    site.scheduler.queryFails = () -> site.clock.elapsed().compareTo(ofMinutes(2)) < 0;

    job.cancel();

    assertThat(site.queue.live()).isZero();
    assertThat(job.await().state()).isEqualTo(CANCELLED);
  }

  @Test
  void wakesAFollowerWhenTheLogGrows() {
    List<String> lines = new ArrayList<>();

    site.connect().submit(JOB).follow(lines::add);

    assertThat(lines).containsExactly(Wrapper.OUTPUT.strip());
  }
}
