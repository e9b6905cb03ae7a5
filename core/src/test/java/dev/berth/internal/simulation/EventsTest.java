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
import static dev.berth.JobState.TIMED_OUT;
import static java.time.Duration.ofHours;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.berth.Attempt;
import dev.berth.Cluster;
import dev.berth.ClusterException;
import dev.berth.ConnectionException;
import dev.berth.Grid;
import dev.berth.Job;
import dev.berth.JobException;
import dev.berth.JobSpec;
import dev.berth.JobState;
import dev.berth.StateEvent;
import dev.berth.Subscription;
import dev.berth.Sweep;
import dev.berth.SweepSpec;
import dev.berth.internal.simulation.ScriptedScheduler.Submit;
import java.time.Duration;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** What {@link Cluster#onEvent} reports, and how listeners are called. All times are simulated. */
class EventsTest {
  private static final JobSpec JOB = JobSpec.of(cpu(1), "true");
  private static final SweepSpec SWEEP = SweepSpec.of(Grid.of("n", 1, 2, 3), point -> JOB);
  private static final Duration PATIENCE = ofMinutes(1);

  @AutoClose private final SimulatedSite site = new SimulatedSite();
  private final Cluster cluster = site.connect();
  private final List<StateEvent> events = new CopyOnWriteArrayList<>();
  private final Subscription subscription = cluster.onEvent(events::add);

  private List<StateEvent> eventsOf(String id) {
    return events.stream().filter(event -> event.id().equals(id)).toList();
  }

  private List<JobState> statesOf(String id) {
    return eventsOf(id).stream().map(StateEvent::state).toList();
  }

  private static void eventually(Runnable assertion) {
    await().atMost(PATIENCE).pollInterval(ofMillis(5)).untilAsserted(assertion::run);
  }

  /** A listener gets its events in order, so all earlier ones have come when a new job's has. */
  private void awaitDelivery() {
    String last = cluster.submit(JOB).id();
    eventually(() -> assertThat(statesOf(last)).isNotEmpty());
    events.removeIf(event -> event.id().equals(last));
  }

  private void passWithNoLink(Duration time) {
    var travel = site.travel;
    site.travel =
        program -> {
          throw ConnectionException.of(ConnectionException.Kind.LOST, "The link is gone.", null);
        };
    site.clock.pass(time);
    site.travel = travel;
    site.clock.pass(ofMinutes(5));
  }

  @Test
  void reportsJobsAndPointsThatNobodyAwaitsOrHolds() {
    String job = cluster.submit(JOB).id();
    String sweep = cluster.submit(SWEEP.maxParallel(1)).id();
    System.gc();

    site.clock.pass(ofMinutes(10));

    awaitDelivery();
    assertThat(List.of(job, sweep + ".0", sweep + ".1", sweep + ".2"))
        .allSatisfy(id -> assertThat(statesOf(id)).containsExactly(PENDING, RUNNING, SUCCEEDED));
  }

  @Test
  void restoresFromTheMarkersTheAttemptsThatItMissed() {
    site.attempts(ofMinutes(1), PREEMPTED, TIMED_OUT, FAILED);
    Job job = cluster.submit(JOB.resumable(3));

    passWithNoLink(ofHours(1));

    awaitDelivery();
    assertThat(statesOf(job.id()))
        .containsExactly(PENDING, RUNNING, PENDING, RUNNING, PENDING, RUNNING, FAILED);
    List<Attempt> attempts = job.attempts();
    // The first start is left out, since the submission's time is not simulated.
    assertThat(eventsOf(job.id()).subList(2, 7))
        .map(StateEvent::time)
        .containsExactly(
            attempts.get(0).ended().orElseThrow(),
            attempts.get(1).started(),
            attempts.get(1).ended().orElseThrow(),
            attempts.get(2).started(),
            attempts.get(2).ended().orElseThrow());
  }

  @Test
  void reportsAStartOnceThoughTheSchedulerShowsItBeforeItsMarker() {
    site.disk.lag = () -> ofSeconds(50);
    site.attempts(ofMinutes(10), NODE_FAILED, SUCCEEDED);
    Job job = cluster.submit(JOB.resumable(2));

    job.await();

    awaitDelivery();
    assertThat(statesOf(job.id())).containsExactly(PENDING, RUNNING, PENDING, RUNNING, SUCCEEDED);
  }

  @Test
  void reportsAJobThatEndedWhileItsSubmitReplyWasMissed() {
    site.attempts(ofMillis(1), SUCCEEDED);
    site.submits(Submit.REPLY_LOST);
    site.scheduler.answerTime = () -> ofSeconds(10);

    Job job = cluster.submit(JOB);

    assertThat(job.state()).isEqualTo(SUCCEEDED);
    awaitDelivery();
    assertThat(statesOf(job.id())).containsExactly(PENDING, RUNNING, SUCCEEDED);
  }

  @Test
  void reportsAHoldAndItsReleaseAndNoStateThatACancelOnlySeemsToCause() {
    Job released = cluster.submit(JOB);
    Job cancelled = cluster.submit(JOB);
    site.task(released).become(HELD, "by ada", false);
    site.task(cancelled).become(HELD, "by ada", false);
    site.clock.pass(ofMinutes(1));

    cancelled.cancel();
    released.releaseHold();
    site.clock.pass(ofMinutes(5));

    awaitDelivery();
    assertThat(statesOf(released.id())).containsExactly(PENDING, HELD, PENDING, RUNNING, SUCCEEDED);
    assertThat(statesOf(cancelled.id())).containsExactly(PENDING, HELD, CANCELLED);
  }

  @Test
  void reportsOnlyTheLaterChangesOfWhatItAttachesTo() {
    site.attempts(ofMinutes(10), SUCCEEDED);
    Cluster other = site.connect();
    String job = other.submit(JOB).id();
    String sweep = other.submit(SWEEP).id();
    site.clock.pass(ofMinutes(1));

    cluster.job(job);
    cluster.job(job);
    cluster.sweep(sweep);
    site.clock.pass(ofMinutes(20));

    awaitDelivery();
    assertThat(events).hasSize(4).allMatch(event -> event.state() == SUCCEEDED);
    assertThat(events).map(StateEvent::id).contains(job, sweep + ".2");
  }

  @Test
  void readingRunsThatHaveEndedReportsNothing() {
    SimulatedSite.Program other = site.start();
    String job = other.cluster().submit(JOB.key("once")).id();
    String sweep = other.cluster().submit(SWEEP).id();
    site.clock.pass(ofMinutes(5));
    // Only the scheduler knows how this one ends.
    site.attempts(ofMinutes(1), PREEMPTED);
    other.cluster().submit(JOB);
    other.clock().kill();
    site.clock.pass(ofMinutes(5));

    assertThat(cluster.jobs()).map(Job::state).containsExactlyInAnyOrder(SUCCEEDED, PREEMPTED);
    cluster.job(job);
    cluster.submit(JOB.key("once"));
    cluster.sweep(sweep).jobs();
    site.clock.pass(ofMinutes(5));

    awaitDelivery();
    assertThat(events).isEmpty();
  }

  @Test
  void reportsTheRetriesOfPoints() {
    site.attempts(ofMinutes(1), FAILED);
    Sweep sweep = cluster.submit(SWEEP).await();
    site.attempts(ofMinutes(1), SUCCEEDED);

    List<Job> retries = sweep.retryFailed();
    site.clock.pass(ofMinutes(5));

    awaitDelivery();
    assertThat(events).hasSize(18);
    assertThat(retries)
        .hasSize(3)
        .allSatisfy(
            job -> assertThat(statesOf(job.id())).containsExactly(PENDING, RUNNING, SUCCEEDED));
  }

  @Test
  void whatIsRefusedHasNoEvents() {
    site.submits(Submit.REFUSED, Submit.REFUSED);

    assertThatThrownBy(() -> cluster.submit(JOB)).isInstanceOf(ClusterException.class);
    assertThatThrownBy(() -> cluster.submit(SWEEP)).isInstanceOf(ClusterException.class);

    awaitDelivery();
    assertThat(events).isEmpty();
  }

  @Test
  void underFaultsEachJobHasItsAttemptsInOrderAndOneEnding() {
    Random random = new Random(Long.getLong("berth.seed", 1));
    site.queue.script =
        (id, number) ->
            new Wrapper.Attempt(
                ofMillis(random.nextInt(1, 60_000)),
                Simulation.ENDINGS.get(random.nextInt(Simulation.ENDINGS.size())));
    site.queue.slots = 40;
    site.disk.lag = () -> ofSeconds(random.nextInt(10) == 0 ? random.nextInt(60) : 0);
    site.disk.losesAnnouncement = () -> random.nextInt(20) == 0;
    site.scheduler.staleness = () -> ofSeconds(random.nextInt(10) == 0 ? random.nextInt(5) : 0);
    site.scheduler.queryFails = () -> random.nextInt(10) == 0;
    List<Job> jobs =
        IntStream.range(0, 200)
            .mapToObj(n -> cluster.submit(n % 2 == 0 ? JOB : JOB.resumable(3)))
            .toList();

    site.clock.pass(ofHours(2));

    awaitDelivery();
    for (Job job : jobs) {
      assertThat(eventsOf(job.id())).map(StateEvent::time).isSorted();
      assertThat(statesOf(job.id()).toString())
          .matches(
              "\\[(PENDING, RUNNING, ){%d,}(PENDING, )?%s]"
                  .formatted(job.attempts().size(), job.state()));
    }
  }

  @Test
  void aListenerThatBlocksOrThrowsDelaysNoOtherAndMissesNothing() {
    CompletableFuture<Boolean> release = new CompletableFuture<>();
    List<JobState> slow = new CopyOnWriteArrayList<>();
    List<JobState> throwing = new CopyOnWriteArrayList<>();
    List<JobState> ofTheJob = new CopyOnWriteArrayList<>();
    List<JobState> all = List.of(PENDING, RUNNING, SUCCEEDED);
    try {
      cluster.onEvent(
          event -> {
            release.join();
            slow.add(event.state());
          });
      cluster.onEvent(
          event -> {
            throwing.add(event.state());
            throw new AssertionError("This listener always fails.");
          });
      Job job = cluster.submit(JOB);
      job.onStateChange(state -> release.join());
      job.onStateChange(ofTheJob::add);

      job.await();

      eventually(
          () -> assertThat(List.of(statesOf(job.id()), throwing, ofTheJob)).containsOnly(all));
    } finally {
      release.complete(true);
    }
    eventually(() -> assertThat(slow).isEqualTo(all));
  }

  @Test
  void aListenerThatClosesItsSubscriptionGetsNoneOfTheEventsThatWait() {
    CompletableFuture<Boolean> release = new CompletableFuture<>();
    List<JobState> heard = new CopyOnWriteArrayList<>();
    AtomicReference<Subscription> own = new AtomicReference<>();
    own.set(
        cluster.onEvent(
            event -> {
              release.join();
              own.get().close();
              heard.add(event.state());
            }));
    cluster.submit(JOB).await();

    release.complete(true);

    eventually(() -> assertThat(heard).isNotEmpty());
    awaitDelivery();
    assertThat(heard).containsExactly(PENDING);
  }

  @Test
  void closingTheClusterLetsListenersFinishAndRefusesNewOnes() {
    CompletableFuture<Boolean> release = new CompletableFuture<>();
    List<JobState> slow = new CopyOnWriteArrayList<>();
    cluster.onEvent(
        event -> {
          release.join();
          slow.add(event.state());
        });
    cluster.submit(JOB).await();

    cluster.close();
    release.complete(true);

    eventually(() -> assertThat(slow).containsExactly(PENDING, RUNNING, SUCCEEDED));
    assertThatThrownBy(() -> cluster.onEvent(events::add)).hasMessageContaining("is closed");
    assertThat(subscription).asString().endsWith("closed");
  }

  @Test
  void aSweepsFutureFailsWhereAwaitThrows() {
    Sweep sweep = cluster.submit(SWEEP);
    sweep.jobs().forEach(job -> site.task(job).become(HELD, "the disk is full", true));
    CompletableFuture<Sweep> exit = sweep.onExit();

    site.clock.passUntil(exit::isDone, ofMinutes(5));

    assertThat(exit).isCompletedExceptionally();
    assertThatThrownBy(exit::join)
        .hasCauseInstanceOf(JobException.class)
        .hasMessageContaining("the disk is full");
  }
}
