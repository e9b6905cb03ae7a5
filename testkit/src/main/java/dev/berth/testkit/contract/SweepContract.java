package dev.berth.testkit.contract;

import static dev.berth.JobState.CANCELLED;
import static dev.berth.JobState.FAILED;
import static dev.berth.JobState.PENDING;
import static dev.berth.JobState.RUNNING;
import static dev.berth.JobState.SUCCEEDED;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.berth.Cluster;
import dev.berth.Command;
import dev.berth.Grid;
import dev.berth.Job;
import dev.berth.JobException;
import dev.berth.JobSpec;
import dev.berth.Profile;
import dev.berth.Sweep;
import dev.berth.SweepSpec;
import dev.berth.testkit.FaultyLink;
import dev.berth.testkit.FaultyLink.Direction;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/**
 * How sweeps run, are fed, cancelled and retried. For every scheduler; the fixture needs a {@link
 * SchedulerFixture#link() link}.
 */
public abstract class SweepContract extends Contract {
  /** Makes the contract. */
  protected SweepContract() {}

  @Test
  void runsEachPointAsAFullJobAndRetriesTheFailedOnesFromElsewhere() {
    String line =
        "echo \"$1\" | tee -a \"$BERTH_OUTPUT_DIR/point\" \"$BERTH_CHECKPOINT_DIR/seen\" %s;"
                .formatted(file("runs"))
            + " [[ $1 != *seed=2 || $(wc -l <\"$BERTH_CHECKPOINT_DIR/seen\") -eq 2 ]]";
    Sweep sweep =
        cluster()
            .submit(
                SweepSpec.of(
                    Grid.of("lr", 1e-3, 1e-4).and("seed", 1, 2),
                    p ->
                        JobSpec.of(
                            SMALL.cpus(p.getInt("seed")),
                            Command.of("bash", "-c", line, "-", p.name()))));
    List<String> finished = new ArrayList<>();

    sweep.forEachResult(
        (point, result) -> {
          assertEquals(point.name() + "\n", result.stdout());
          finished.add(point.name());
        });

    List<String> names =
        List.of("lr=0.001,seed=1", "lr=0.001,seed=2", "lr=0.0001,seed=1", "lr=0.0001,seed=2");
    assertEquals(names, sweep.jobs().stream().map(Job::name).toList());
    assertEquals(names.stream().sorted().toList(), finished.stream().sorted().toList());
    assertEquals(Map.of(SUCCEEDED, 2, FAILED, 2), sweep.counts());
    assertTrue(sweep.toString().matches("(?s).*\n0.0001 +2 +FAILED +\\S+ +1"), sweep::toString);
    Job failed = sweep.jobs().get(1);

    Cluster elsewhere = connect(fixture().profile());
    List<Job> retried = elsewhere.sweep(sweep.id()).await(PATIENCE).retryFailed();

    assertEquals(List.of(names.get(1), names.get(3)), retried.stream().map(Job::name).toList());
    assertEquals(Map.of(SUCCEEDED, 4), sweep.await(PATIENCE).counts());
    assertEquals(retried, List.of(sweep.jobs().get(1), sweep.jobs().get(3)));
    assertEquals(FAILED, elsewhere.job(failed.id()).state());
    assertEquals(6, lines("runs").size());
    assertEquals(sweep.outputDirectory() + "/" + names.get(1), failed.outputDirectory());
    assertEquals(
        names.get(1) + "\n" + names.get(1) + "\n",
        fixture().exec("cat " + failed.outputDirectory() + "/point"));
    assertEquals(List.of(), sweep.retryFailed());
    assertEquals(List.of(), cluster().jobs());
    sweep.delete();
    assertEquals(List.of(), elsewhere.sweepIds());
  }

  @Test
  void keepsToMaxParallelAndCancelsOnePointOrAll() {
    SweepSpec spec = numbered(4, gate("never")).maxParallel(2).key("one sweep");
    Sweep sweep = cluster().submit(spec);
    assertFalse(sweep.needsClient());
    await().until(() -> sweep.counts().equals(Map.of(RUNNING, 2, PENDING, 2)));
    assertEquals(sweep.id(), connect(fixture().profile()).submit(spec).id());
    assertThrows(JobException.class, sweep::delete);
    assertEquals(List.of(), cluster().prune(Duration.ZERO));
    assertEquals(2, lines("runs").size());

    sweep.jobs().stream().filter(job -> job.state() == RUNNING).findFirst().orElseThrow().cancel();
    await().until(() -> sweep.counts().equals(Map.of(CANCELLED, 1, RUNNING, 2, PENDING, 1)));
    sweep.cancel();

    assertEquals(Map.of(CANCELLED, 4), sweep.await(PATIENCE).counts());
    awaitEmptyQueue();
    assertEquals(List.of(sweep.id()), cluster().prune(Duration.ZERO));
  }

  @Test
  void feedsACappedQueueFromTwoClientsThatAttachLater() {
    Profile capped = fixture().profile().with("limits.jobs", "3");
    Cluster first = connect(capped);
    Sweep sweep = first.submit(numbered(8, gate("go")));
    assertTrue(sweep.needsClient());
    assertMentions(sweep.toString(), "5 not yet submitted");
    assertMentions(sweep.jobs().get(7).explain(), "waits for room");
    assertEquals(3, fixture().queuedNames().size());
    sweep.jobs().get(7).cancel();
    first.close();
    open("go");
    awaitEmptyQueue();
    List<Cluster> clients = List.of(connect(capped), connect(capped));
    assertEquals(List.of(), clients.get(0).prune(Duration.ZERO));
    assertEquals(numbers(3), runs());

    List<CompletableFuture<Sweep>> attached =
        clients.stream()
            .map(client -> onThread(() -> client.sweep(sweep.id()).await(PATIENCE)))
            .toList();

    for (CompletableFuture<Sweep> each : attached) {
      assertEquals(Map.of(SUCCEEDED, 7, CANCELLED, 1), each.join().counts());
      assertFalse(each.join().needsClient());
    }
    assertEquals(numbers(7), runs());
    assertEquals("7", submittedPoints(sweep.id()));
  }

  @Test
  void submitsMoreArraysThanMaxParallelOneAfterAnother() {
    String line = "mkdir %s || exit 9; sleep 0.3; rmdir %1$s".formatted(file("only one"));
    Job first = cluster().submit(SMALL, gate("go"));
    Sweep sweep =
        cluster()
            .submit(
                SweepSpec.of(
                        Grid.of("n", numbers(3)),
                        p ->
                            JobSpec.of(SMALL.cpus(1 + p.getInt("n") % 2), counted(p.get("n"), line))
                                .after(first))
                    .maxParallel(1));
    assertTrue(sweep.needsClient());
    assertEquals(List.of(), runs());

    open("go");

    assertEquals(Map.of(SUCCEEDED, 3), sweep.await(PATIENCE).counts());
    assertEquals(numbers(3), runs());
  }

  @Test
  void submitsEachArrayOnceAcrossAnOutage() {
    FaultyLink link = fixture().link();
    Cluster doomed = connect(fixture().linkedProfile().with("outageTimeout", "3s"));
    SweepSpec spec =
        SweepSpec.of(
            Grid.of("n", numbers(4)),
            p ->
                JobSpec.of(
                    SMALL.time((5 + p.getInt("n") / 2) + "m"), counted(p.get("n"), gate("go"))));

    // The scheduler takes the first of two job arrays, and its reply is lost.
    link.cutWhen(Direction.FROM_CLUSTER, () -> !fixture().queuedNames().isEmpty());
    link.refuse();
    JobException outage = assertThrows(JobException.class, () -> doomed.submit(spec));
    doomed.close();
    assertEquals(2, fixture().queuedNames().size());
    Sweep sweep = cluster().sweep(outage.id());

    assertEquals(4, fixture().queuedNames().size());
    assertNotEquals(sweep.jobs().get(0).schedulerId(), sweep.jobs().get(1).schedulerId());
    open("go");
    assertEquals(Map.of(SUCCEEDED, 4), sweep.await(PATIENCE).counts());
    assertEquals(numbers(4), runs());
  }

  @Test
  void resumesOnePointWithoutDisturbingTheOthers() {
    String line = "echo $BERTH_ATTEMPT; [ $N$BERTH_ATTEMPT != 11 ] && exit; " + gate("never");
    Sweep sweep =
        cluster()
            .submit(
                SweepSpec.of(
                    Grid.of("n", 0, 1),
                    p ->
                        JobSpec.of(SMALL.time(enoughFor(9)), counted(p.get("n"), line))
                            .resumable()));

    List<Job> jobs = sweep.await(PATIENCE).jobs();

    assertEquals("1\n", assertEnds(SUCCEEDED, jobs.get(0)).stdout());
    assertEquals("1\n2\n", assertEnds(SUCCEEDED, jobs.get(1)).stdout());
  }

  private SweepSpec numbered(int points, String line) {
    return SweepSpec.of(
        Grid.of("n", numbers(points)), p -> JobSpec.of(SMALL, counted(p.get("n"), line)));
  }

  private Command counted(String number, String line) {
    return Command.shell("echo $N >>" + file("runs") + "; " + line).env("N", number);
  }

  private static List<String> numbers(int count) {
    return IntStream.range(0, count).mapToObj(Integer::toString).toList();
  }

  private List<String> runs() {
    return lines("runs").stream().sorted().toList();
  }

  /** Counts submissions in the stored files, since a point submitted twice still runs once. */
  private String submittedPoints(String id) {
    String run = cluster().sweep(id).outputDirectory().replaceFirst("/outputs$", "");
    return fixture()
        .exec("cat " + run + "/batches/*/batch.json | grep -o '\"[0-9]*\"' | wc -l")
        .strip();
  }

  private static <T> CompletableFuture<T> onThread(Supplier<T> work) {
    return CompletableFuture.supplyAsync(work, task -> new Thread(task).start());
  }
}
