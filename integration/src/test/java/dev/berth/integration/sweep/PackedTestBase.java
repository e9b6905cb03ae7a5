package dev.berth.integration.sweep;

import static dev.berth.Berth.cpu;
import static dev.berth.Berth.gpu;
import static dev.berth.JobState.CANCELLED;
import static dev.berth.JobState.FAILED;
import static dev.berth.JobState.NODE_FAILED;
import static dev.berth.JobState.PREEMPTED;
import static dev.berth.JobState.RUNNING;
import static dev.berth.JobState.SUCCEEDED;
import static dev.berth.JobState.TIMED_OUT;
import static java.util.stream.Collectors.toSet;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.berth.Cluster;
import dev.berth.Command;
import dev.berth.Grid;
import dev.berth.Job;
import dev.berth.JobResult;
import dev.berth.JobSpec;
import dev.berth.Resources;
import dev.berth.Sweep;
import dev.berth.SweepSpec;
import dev.berth.testkit.contract.Contract;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** What a packed sweep does on every scheduler. */
public abstract class PackedTestBase extends Contract {
  static final Resources WORKER = cpu(2).time("30m");

  /** Bash that sets {@code worker} to the pid of the worker that runs the point. */
  static final String FIND_WORKER = "worker=${BERTH_PACKED%%/*}; worker=${worker##*.}; ";

  /** Stops the worker of a running point in such a way that the scheduler starts it again. */
  protected abstract void preempt(Job point);

  static SweepSpec points(int count, IntFunction<JobSpec> jobs) {
    return SweepSpec.of(
        Grid.of("n", IntStream.range(0, count).boxed().toList()), p -> jobs.apply(p.getInt("n")));
  }

  /** Returns a point that records each of its starts in the file {@code starts}. */
  protected JobSpec point(int number, String line) {
    // Appends from two nodes can overwrite each other on NFS, so each point has its own file.
    return JobSpec.of(
        cpu(1),
        "echo %d.$BERTH_ATTEMPT >>%s; %s".formatted(number, file("starts-" + number), line));
  }

  protected List<String> starts() {
    return fixture()
        .exec("cat " + file("starts-") + "* 2>/dev/null || true")
        .lines()
        .sorted()
        .toList();
  }

  @Test
  void runsEachPointOnceInItsWorkersWithNoClient() {
    Cluster first = connect(fixture().profile());
    String line = gate("go") + "; echo out $BERTH_CPUS >/dev/stdout; echo err >&2; exit ";
    Sweep given =
        first.submit(points(24, n -> point(n, line + (n == 5 ? 3 : 0))).packed(WORKER, 2));
    JobSpec count = JobSpec.of(SMALL, "cat " + file("starts-") + "* | wc -l");
    Job anyway = first.submit(count.afterEnd(given));
    Job doomed = first.submit(count.after(given));
    assertFalse(given.needsClient());
    assertEquals(2, fixture().queuedNames().stream().filter(it -> it.endsWith(given.id())).count());
    await().until(() -> given.counts().getOrDefault(RUNNING, 0) == 4);
    first.close();

    open("go");
    awaitEmptyQueue();

    Sweep sweep = cluster().sweep(given.id());
    assertEquals(Map.of(SUCCEEDED, 23, FAILED, 1), sweep.counts());
    assertEquals(IntStream.range(0, 24).mapToObj(n -> n + ".1").sorted().toList(), starts());
    assertEquals(2, sweep.jobs().stream().map(Job::schedulerId).distinct().count());
    JobResult failed = sweep.jobs().get(5).await();
    assertEquals(
        List.of(3, "out 1\n", "err\n"),
        List.of(failed.exitCode().orElseThrow(), failed.stdout(), failed.stderr()));
    assertEquals("24", assertEnds(SUCCEEDED, cluster().job(anyway.id())).stdout().strip());
    assertEquals(
        "its dependency " + sweep.id() + ".5 had not succeeded when the sweep's workers left",
        assertEnds(CANCELLED, cluster().job(doomed.id())).reason());
    assertEquals(FAILED, cluster().history().latest("sweep").state());

    List<Job> again = sweep.retryFailed(spec -> spec.command(Command.of("echo", "mended")));
    assertEquals("mended\n", assertEnds(SUCCEEDED, again.get(0)).stdout());
    assertEquals(Map.of(SUCCEEDED, 24), sweep.await(PATIENCE).counts());
  }

  @Test
  void givesEachPointItsOwnGpuAndStopsOneAtItsLimitOrOnACancel() {
    String show = "echo \"on $CUDA_VISIBLE_DEVICES $BERTH_GPUS\"; ";
    List<JobSpec> jobs =
        List.of(
            JobSpec.of(gpu(1), show + "trap '' TERM; " + gate("never")),
            JobSpec.of(gpu(1), show + gate("go")),
            JobSpec.of(gpu(1), "echo never"),
            JobSpec.of(gpu(1), show),
            JobSpec.of(cpu(1).time("2s"), show + gate("never")));
    Sweep sweep = cluster().submit(points(5, jobs::get).packed(gpu(2).time("30m"), 1));
    List<Job> points = sweep.jobs();
    awaitOutput(points.get(0), "on ");
    awaitOutput(points.get(1), "on ");
    assertMentions(points.get(2).explain(), "room");

    points.get(2).cancel();
    assertEquals(List.of(), assertEnds(CANCELLED, points.get(2)).attempts());
    points.get(0).cancel();
    String freed = assertEnds(CANCELLED, points.get(0)).stdout();

    assertTrue(freed.matches("on [^ ,]+ 1\n"), freed);
    assertEquals(freed, assertEnds(SUCCEEDED, points.get(3)).stdout());
    JobResult late = assertEnds(TIMED_OUT, points.get(4));
    assertEquals(List.of("on  0\n", 1), List.of(late.stdout(), late.attempts().size()));
    assertEquals(RUNNING, points.get(1).state());
    open("go");
    assertNotEquals(freed, assertEnds(SUCCEEDED, points.get(1)).stdout());
    awaitEmptyQueue();
  }

  @Test
  void runsAgainOnlyWhatAPreemptionStopped() {
    String once = "echo up; ((BERTH_ATTEMPT > 1)) || " + gate("never");
    String saves = "trap 'echo saved; exit 1' USR1 USR2 TERM; ";
    List<JobSpec> jobs =
        List.of(
            point(0, "true"),
            point(1, once),
            point(2, saves + once).resumable(),
            point(3, once.replace("> 1", "> 0")));
    Sweep sweep = cluster().submit(points(4, jobs::get).packed(WORKER, 1));
    assertEnds(SUCCEEDED, sweep.jobs().get(0));
    awaitOutput(sweep.jobs().get(1), "up");
    await().until(() -> sweep.counts().equals(Map.of(SUCCEEDED, 2, RUNNING, 2)));
    awaitOutput(sweep.jobs().get(2), "up");

    preempt(sweep.jobs().get(1));

    assertEquals(Map.of(SUCCEEDED, 4), sweep.await(PATIENCE).counts());
    assertEquals(List.of("0.1", "1.1", "1.2", "2.1", "2.2", "3.1"), starts());
    assertEquals(List.of(PREEMPTED, SUCCEEDED), attemptStates(sweep.jobs().get(1).await()));
    assertEquals("up\nsaved\nup\n", sweep.jobs().get(2).await().stdout());
  }

  @Test
  void anotherWorkerTakesOverFromOneThatWasKilled() {
    String dies =
        FIND_WORKER
            + "((BERTH_ATTEMPT > 1)) || { %s; kill -KILL $worker; %s; }"
                .formatted(gate("kill"), gate("never"));
    Cluster first = connect(fixture().profile());
    Sweep given =
        first.submit(
            points(2, n -> point(n, n == 0 ? dies : gate("go"))).packed(cpu(1).time("30m"), 2));
    await().until(() -> starts().size() == 2 && given.counts().equals(Map.of(RUNNING, 2)));
    Set<String> other = Set.of(given.jobs().get(1).schedulerId());
    first.close();

    open("kill");
    await().until(() -> fixture().queuedNames().size() == 1);
    open("go");
    awaitEmptyQueue();

    Sweep sweep = cluster().sweep(given.id());
    assertEquals(Map.of(SUCCEEDED, 2), sweep.counts());
    assertEquals(List.of("0.1", "0.2", "1.1"), starts());
    assertEquals(other, sweep.jobs().stream().map(Job::schedulerId).collect(toSet()));
  }

  @Test
  void aPointThatKillsItsWorkersEndsAfterThreeAttemptsAndTheRestGoOn() {
    String kills = FIND_WORKER + "kill -KILL $worker; " + gate("never");
    Sweep sweep =
        cluster()
            .submit(
                points(2, n -> point(n, n == 0 ? kills : "true")).packed(cpu(1).time("30m"), 1));

    sweep.await(PATIENCE.multipliedBy(2));

    JobResult killer = sweep.jobs().get(0).await();
    assertTrue(Set.of(NODE_FAILED, PREEMPTED).contains(killer.state()), killer::toString);
    assertMentions(killer.reason(), "all 3 attempts");
    assertEnds(SUCCEEDED, sweep.jobs().get(1));
    assertEquals(List.of("0.1", "0.2", "0.3", "1.1"), starts());
  }

  @Test
  void cancellingTheSweepEndsItsWorkers() {
    Sweep sweep = cluster().submit(points(300, n -> point(n, gate("never"))).packed(WORKER, 2));
    await().until(() -> starts().size() == 4);

    sweep.cancel();

    assertEquals(Map.of(CANCELLED, 300), sweep.await(PATIENCE).counts());
    awaitEmptyQueue();
    assertEquals(4, starts().size());
  }
}
