package dev.berth.internal.simulation;

import static dev.berth.Berth.cpu;
import static dev.berth.JobState.CANCELLED;
import static dev.berth.JobState.FAILED;
import static dev.berth.JobState.PENDING;
import static dev.berth.JobState.SUCCEEDED;
import static java.time.Duration.ofHours;
import static java.time.Duration.ofMinutes;
import static org.assertj.core.api.Assertions.assertThat;

import dev.berth.Cluster;
import dev.berth.Grid;
import dev.berth.Job;
import dev.berth.JobSpec;
import dev.berth.Sweep;
import dev.berth.SweepSpec;
import dev.berth.internal.simulation.ScriptedScheduler.Submit;
import dev.berth.internal.simulation.SimulatedSite.Program;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** How a sweep's points get into a queue that does not take them all at once. */
class SweepFeedingTest {
  @AutoClose private final SimulatedSite site = new SimulatedSite();

  @AfterEach
  void noPointWasSubmittedTwice() {
    assertThat(site.scheduler.doubled).isEmpty();
  }

  private static SweepSpec sweep(int points) {
    return SweepSpec.of(
        Grid.of("n", IntStream.range(0, points).boxed().toList()),
        point -> JobSpec.of(cpu(1), "true"));
  }

  @Test
  void usesAsFewArraysAsTheSiteAllows() {
    site.scheduler.maxArraySize = 100;

    Sweep sweep = site.connect().submit(sweep(250));

    assertThat(site.scheduler.submitTimes).hasSize(3);
    assertThat(sweep.needsClient()).isFalse();
    assertThat(sweep.await().counts()).isEqualTo(Map.of(SUCCEEDED, 250));
  }

  @Test
  void fillsAConfiguredLimitAndCountsOtherJobs() {
    site.profile = site.profile.with("limits.jobs", "20");
    site.queue.script =
        (id, number) ->
            new Wrapper.Attempt(id.contains(".") ? ofMinutes(5) : ofHours(9), SUCCEEDED);
    Cluster cluster = site.connect();
    IntStream.range(0, 5).forEach(n -> cluster.submit(cpu(1), "true"));

    Sweep sweep = cluster.submit(sweep(60));

    assertThat(sweep.needsClient()).isTrue();
    assertThat(sweep.await(ofMinutes(21)).counts()).isEqualTo(Map.of(SUCCEEDED, 60));
    assertThat(site.queue.mostLive).isEqualTo(20);
    assertThat(site.scheduler.submitTimes).hasSize(5 + 4);
  }

  @Test
  void learnsALimitThatTheProfileLacksAndThenRarelyTriesIt() {
    site.scheduler.maxJobs = 37;
    site.attempts(ofHours(2), SUCCEEDED);

    Sweep sweep = site.connect().submit(sweep(100));
    site.clock.pass(ofMinutes(1));
    assertThat(site.queue.live()).isEqualTo(37);

    site.clock.pass(ofHours(1));
    site.scheduler.submitTimes.clear();
    site.clock.pass(ofMinutes(50));
    assertThat(site.scheduler.submitTimes).hasSize(5);
    assertThat(sweep.await(ofHours(5)).counts()).isEqualTo(Map.of(SUCCEEDED, 100));
  }

  @Test
  void keepsToMaxParallelAcrossArrays() {
    site.scheduler.maxArraySize = 10;

    Sweep sweep = site.connect().submit(sweep(100).maxParallel(4));

    assertThat(sweep.await().counts()).isEqualTo(Map.of(SUCCEEDED, 100));
    assertThat(site.queue.mostRunning).isEqualTo(4);
  }

  @Test
  void aLaterProgramCarriesOnWhereAKilledOneStopped() {
    site.profile = site.profile.with("limits.jobs", "10");
    Program first = site.start();
    String id = first.cluster().submit(sweep(50)).id();
    site.scheduler.nextSubmit =
        () -> {
          first.clock().kill();
          return Submit.REPLY_LOST;
        };
    site.clock.pass(ofHours(1));
    assertThat(site.scheduler.jobs).hasSize(20);
    site.submits();

    assertThat(site.connect().sweep(id).await().counts()).isEqualTo(Map.of(SUCCEEDED, 50));
  }

  @Test
  void twoProgramsFeedOneSweep() {
    site.profile = site.profile.with("limits.jobs", "10");
    Sweep first = site.connect().submit(sweep(100));
    Sweep second = site.connect().sweep(first.id());

    assertThat(first.await().counts()).isEqualTo(Map.of(SUCCEEDED, 100));
    assertThat(second.await().counts()).isEqualTo(Map.of(SUCCEEDED, 100));
  }

  @Test
  void retriesOnlyThePointsThatFailedAndEveryHandleSeesIt() {
    site.queue.script =
        (id, number) ->
            new Wrapper.Attempt(ofMinutes(1), id.matches("[^.]*\\.[37]") ? FAILED : SUCCEEDED);
    Cluster cluster = site.connect();
    Sweep sweep = cluster.submit(sweep(10)).await();
    Sweep otherHandle = cluster.sweep(sweep.id());

    assertThat(sweep.retryFailed()).hasSize(2);

    assertThat(otherHandle.counts()).isEqualTo(Map.of(SUCCEEDED, 8, PENDING, 2));
    assertThat(sweep.await().counts()).isEqualTo(Map.of(SUCCEEDED, 10));
  }

  @Test
  void cancellingStopsThePointsThatAreNotSubmittedYet() {
    site.scheduler.maxJobs = 5;
    Sweep sweep = site.connect().submit(sweep(20));

    sweep.cancel();

    assertThat(sweep.await().counts()).isEqualTo(Map.of(CANCELLED, 20));
    assertThat(site.scheduler.jobs).hasSize(5);
  }

  @Test
  void cancelsAPointThatAnotherProgramHasSubmittedMeanwhile() {
    site.profile = site.profile.with("limits.jobs", "1");
    site.attempts(ofHours(1), SUCCEEDED);
    Sweep sweep = site.connect().submit(sweep(2));
    Job second = sweep.jobs().get(1);
    site.profile = site.profile.with("limits.jobs", "2");
    site.connect().sweep(sweep.id());

    second.cancel();

    assertThat(site.scheduler.jobs).hasSize(2);
    assertThat(site.queue.live()).isOne();
  }

  @Test
  void aLaterRefusalFailsThePointsThatWait() {
    site.profile = site.profile.with("limits.jobs", "5");
    site.submits(Submit.TAKEN, Submit.REFUSED);

    Sweep sweep = site.connect().submit(sweep(20)).await();

    assertThat(sweep.counts()).isEqualTo(Map.of(SUCCEEDED, 5, FAILED, 15));
    assertThat(sweep.jobs().get(19).explain()).contains("invalid account");
    assertThat(site.scheduler.submitTimes).hasSize(2);
  }
}
