package dev.berth.internal.simulation;

import static dev.berth.Berth.cpu;
import static dev.berth.Berth.gpu;
import static dev.berth.JobState.SUCCEEDED;
import static java.time.Duration.ofHours;
import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.berth.Grid;
import dev.berth.Job;
import dev.berth.JobSpec;
import dev.berth.Resources;
import dev.berth.Sweep;
import dev.berth.SweepSpec;
import dev.berth.WaitTimeoutException;
import java.time.Duration;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** When the notice of an idle GPU comes, and what it costs. All times are simulated. */
class IdleGpuTest {
  @AutoClose private final SimulatedSite site = new SimulatedSite();

  @BeforeEach
  void runForAnHour() {
    site.attempts(ofHours(1), SUCCEEDED);
  }

  /** Writes that the job's second GPU has idled for this long. */
  private void idle(Job job, Duration time) {
    site.disk.write(
        SharedDisk.RUNS + "/" + job.id().replaceFirst("\\.", "/points/"),
        "gpus",
        "1 2 1 30000 200 6000\ngpu 200 900 0 200 1 2 1 A100\ngpu 200 9 %s 200 1 2 1 A100\nend\n"
            .formatted(time.toSeconds() / 30 + 1));
  }

  @Test
  void comesOnceWhenTenMinutesHavePassedAcrossManyShortWaits() {
    Job job = site.connect().submit(gpu(2), "train");
    Duration busy = ofMinutes(13);

    while (site.notices.isEmpty()) {
      Duration idle = site.clock.elapsed().minus(busy);
      idle(job, idle.isNegative() ? Duration.ZERO : idle);
      assertThatThrownBy(() -> job.await(ofSeconds(30))).isInstanceOf(WaitTimeoutException.class);
    }

    assertThat(site.clock.elapsed().minus(busy)).isBetween(ofMinutes(10), ofMinutes(13));
    assertThat(job.await().state()).isEqualTo(SUCCEEDED);
    assertThat(site.notices)
        .singleElement()
        .asString()
        .contains(job.id(), "1 of 2 GPUs idle for 1", "cancel()");
  }

  @Test
  void comesToAFollowerButNotWhileNobodyWaits() {
    Job job = site.connect().submit(gpu(2), "train");
    idle(job, ofMinutes(20));
    site.clock.pass(ofMinutes(30));
    assertThat(site.notices).isEmpty();

    job.follow(line -> {});

    assertThat(site.notices).hasSize(1);
  }

  @Test
  void comesOnceForAWholeSweep() {
    Sweep sweep = sweep(gpu(2));
    sweep.jobs().subList(10, 20).forEach(job -> idle(job, ofMinutes(10)));

    sweep.await();

    assertThat(site.notices).singleElement().asString().contains(sweep.id() + ".10");
  }

  @Test
  void costsARequestInTenMinutesForBusyGpusAndNoQuery() {
    List<Integer> without = cost(cpu(1));
    List<Integer> with = cost(gpu(2));

    assertThat(with.get(0) - without.get(0)).isBetween(1, 10);
    assertThat(with.get(1)).isEqualTo(without.get(1));
  }

  /** Returns the requests and the scheduler's queries of a wait for a busy sweep. */
  private static List<Integer> cost(Resources resources) {
    IdleGpuTest fresh = new IdleGpuTest();
    try (SimulatedSite site = fresh.site) {
      fresh.runForAnHour();
      // A request that takes time would shift the other pollers' steps.
      site.travel = program -> {};
      Sweep sweep = fresh.sweep(resources);
      sweep.jobs().forEach(job -> fresh.idle(job, Duration.ZERO));
      sweep.await();
      return List.of(site.requests(), site.scheduler.queryTimes.size());
    }
  }

  private Sweep sweep(Resources resources) {
    return site.connect()
        .submit(
            SweepSpec.of(
                Grid.of("n", IntStream.range(0, 30).boxed().toList()),
                point -> JobSpec.of(resources, "train")));
  }
}
