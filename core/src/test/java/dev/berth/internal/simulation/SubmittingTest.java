package dev.berth.internal.simulation;

import static dev.berth.Berth.cpu;
import static dev.berth.JobState.CANCELLED;
import static dev.berth.JobState.FAILED;
import static dev.berth.JobState.SUCCEEDED;
import static java.time.Duration.ofHours;
import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.berth.Attempt;
import dev.berth.Cluster;
import dev.berth.Grid;
import dev.berth.Job;
import dev.berth.JobException;
import dev.berth.JobResult;
import dev.berth.JobSpec;
import dev.berth.SweepSpec;
import dev.berth.internal.simulation.ScriptedScheduler.Submit;
import dev.berth.internal.simulation.SimulatedSite.Program;
import java.time.Duration;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** A job reaches the scheduler once, whatever becomes of the reply. */
class SubmittingTest {
  private static final JobSpec JOB = JobSpec.of(cpu(1), "true");

  @AutoClose private final SimulatedSite site = new SimulatedSite();

  @Test
  void takesOneRequestAndNoQuery() {
    Job job = site.connect().submit(JOB);

    assertThat(job.schedulerId()).isEqualTo("1");
    assertThat(site.requests()).isOne();
    assertThat(site.scheduler.queryTimes).isEmpty();
  }

  @Test
  void adoptsTheJobWhenTheReplyIsLost() {
    site.submits(Submit.REPLY_LOST);

    assertThat(site.connect().submit(JOB).await().state()).isEqualTo(SUCCEEDED);
    assertThat(site.scheduler.submitTimes).hasSize(1);
  }

  @Test
  void submitsAgainOnceTheJobWasAbsentTwice() {
    site.submits(Submit.REQUEST_LOST);

    Job job = site.connect().submit(JOB);

    assertThat(site.scheduler.queryTimes).hasSize(2);
    assertThat(site.scheduler.submitTimes).hasSize(2);
    assertThat(job.await().state()).isEqualTo(SUCCEEDED);
  }

  @Test
  void runsOneOfTwinsAndRemovesTheOther() {
    site.queue.slots = 1;
    site.attempts(ofHours(1), SUCCEEDED);
    site.submits(Submit.TAKEN_LATE);
    Job job = site.connect().submit(JOB);

    site.clock.pass(ofMinutes(2));

    assertThat(site.queue.mostLive).isEqualTo(2);
    assertThat(site.queue.live()).isOne();
    assertThat(job.await().attempts()).map(Attempt::state).containsExactly(SUCCEEDED);
  }

  @Test
  void doesNotSubmitAgainWhileTheQueueCannotBeRead() {
    site.submits(Submit.REPLY_LOST);
    site.scheduler.queryFails = () -> true;
    Cluster cluster = site.connect();

    assertThatThrownBy(() -> cluster.submit(JOB.key("k")))
        .isInstanceOf(JobException.class)
        .hasMessageContaining("It is not known whether");
    assertThat(site.clock.elapsed()).isBetween(ofSeconds(120), ofSeconds(125));

    site.scheduler.queryFails = () -> false;
    assertThat(cluster.submit(JOB.key("k")).await().state()).isEqualTo(SUCCEEDED);
    assertThat(site.scheduler.submitTimes).hasSize(1);
  }

  @Test
  void givesUpAfterSixUnclearReplies() {
    site.scheduler.nextSubmit = () -> Submit.REQUEST_LOST;

    assertThatThrownBy(() -> site.connect().submit(JOB))
        .isInstanceOf(JobException.class)
        .hasMessageContaining("timed out");
    assertThat(site.scheduler.submitTimes).hasSize(6);
  }

  @Test
  void aRefusalHasTheSchedulersWordsAndLeavesNothing() {
    site.submits(Submit.REFUSED);

    assertThatThrownBy(() -> site.connect().submit(JOB.name("resnet")))
        .hasMessage("scripted refused job \"resnet\" on login: invalid account");
    assertThat(site.disk.runIds()).isEmpty();
  }

  @Test
  void aFullQueueSaysWhenToTryAgain() {
    site.scheduler.maxJobs = 0;

    assertThatThrownBy(() -> site.connect().submit(JOB))
        .hasMessageContaining("too many jobs Try again later");
    assertThat(site.disk.runIds()).isEmpty();
  }

  @Test
  void aKeyFindsTheJobOfAProgramThatWasKilledBeforeTheReply() {
    Program first = site.start();
    site.scheduler.nextSubmit =
        () -> {
          first.clock().kill();
          return Submit.TAKEN;
        };
    assertThatThrownBy(() -> first.cluster().submit(JOB.key("k")))
        .isInstanceOf(TestClock.Killed.class);

    assertThat(site.connect().submit(JOB.key("k")).await().state()).isEqualTo(SUCCEEDED);
    assertThat(site.scheduler.submitTimes).hasSize(1);
  }

  @Test
  void keepsTheSitesIntervalBetweenSubmits() {
    site.profile = site.profile.with("limits.submitInterval", "1m");
    Cluster cluster = site.connect();

    cluster.submit(JOB);
    cluster.submit(SweepSpec.of(Grid.of("n", 1, 2), point -> JOB));
    cluster.submit(JOB);

    assertThat(site.scheduler.submitTimes).map(Duration::toSeconds).containsExactly(0L, 60L, 120L);
  }

  @Test
  void doesNotSubmitAJobWhoseDependencyHasFailed() {
    site.attempts(ofMinutes(1), FAILED);
    Cluster cluster = site.connect();
    Job first = cluster.submit(JOB);
    first.await();

    JobResult second = cluster.submit(JOB.after(first)).await();

    assertThat(second.state()).isEqualTo(CANCELLED);
    assertThat(second.reason()).contains(first.id());
    assertThat(site.scheduler.submitTimes).hasSize(1);
  }
}
