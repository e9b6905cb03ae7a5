package dev.berth.integration.sweep;

import static dev.berth.JobState.CANCELLED;
import static dev.berth.JobState.FAILED;
import static dev.berth.JobState.RUNNING;
import static dev.berth.JobState.SUCCEEDED;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.berth.Cluster;
import dev.berth.ClusterException;
import dev.berth.Command;
import dev.berth.Grid;
import dev.berth.JobException;
import dev.berth.JobSpec;
import dev.berth.Profile;
import dev.berth.Resources;
import dev.berth.Sweep;
import dev.berth.SweepSpec;
import dev.berth.integration.StartsEarly;
import dev.berth.spi.Sh;
import dev.berth.testkit.ClusterTest;
import dev.berth.testkit.Disruptive;
import dev.berth.testkit.Faults;
import dev.berth.testkit.TestCluster;
import dev.berth.testkit.contract.Contract;
import dev.berth.testkit.contract.SchedulerFixture;
import dev.berth.testkit.contract.SlurmFixture;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.function.IntFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** What sweeps ask of Slurm, and how they take its refusals. */
@ClusterTest
@StartsEarly
class SlurmSweepTest extends Contract {
  private final TestCluster site;

  SlurmSweepTest(TestCluster site) {
    this.site = site;
  }

  @Override
  protected SchedulerFixture newFixture() {
    return new SlurmFixture(site);
  }

  @Test
  void submits2500PointsInThreeCalls() {
    Cluster cluster = connect(intercepting("sbatch", "echo >>" + file("calls")));

    Sweep sweep =
        cluster.submit(
            numbered(2500, n -> SMALL.option("slurm", "hold", ""), "true").maxParallel(10));

    assertEquals(3, lines("calls").size());
    assertFalse(sweep.needsClient());
    assertEquals(
        List.of("0-1000%4", "0-1000%4", "0-497%2"),
        fixture().exec("squeue --me --noheader --format=%K | sort").lines().toList());
    cluster.cancel(sweep.id());
    assertEquals(Map.of(CANCELLED, 2500), sweep.await(PATIENCE).counts());
    awaitEmptyQueue();
  }

  @Test
  void handles10000PointsInASmallHeap() throws IOException, InterruptedException {
    Process program =
        new ProcessBuilder(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-Xmx128m",
                "-XX:+ExitOnOutOfMemoryError",
                "-XX:TieredStopAtLevel=1",
                "-cp",
                System.getProperty("java.class.path"),
                SweepAtScale.class.getName(),
                ((SlurmFixture) fixture()).login().sshConfig().toString(),
                "10000")
            .redirectErrorStream(true)
            .start();
    String output = new String(program.getInputStream().readAllBytes(), UTF_8);

    assertEquals(0, program.waitFor(), output);
    Map<String, String> figures =
        output
            .lines()
            .map(line -> line.split(" ", 2))
            .filter(words -> words.length == 2)
            .collect(Collectors.toMap(words -> words[0], words -> words[1], (first, next) -> next));
    assertEquals("10000", figures.get("held"), output);
    assertEquals("999 9", figures.get("last"), output);
    assertEquals("{SUCCEEDED=1, CANCELLED=9999}", figures.get("counts"), output);
    assertTrue(Integer.parseInt(figures.getOrDefault("threads", "")) < 40, output);
    awaitEmptyQueue();
  }

  @Test
  void feedsACappedQueueWithNoQueryOfItsOwn() {
    Profile profile = intercepting("squeue", "echo >>" + file("queries")).with("limits.jobs", "2");
    try (Cluster usual = Cluster.connect(profile)) {
      Sweep sweep = usual.submit(numbered(8, n -> SMALL, gate("go")));
      await().until(() -> sweep.counts().getOrDefault(RUNNING, 0) == 2);
      int before = lines("queries").size();
      long start = System.nanoTime();

      open("go");

      assertEquals(Map.of(SUCCEEDED, 8), sweep.await(PATIENCE).counts());
      // One query may have been under way, and one falls in each minute.
      long allowed = 2 + Duration.ofNanos(System.nanoTime() - start).toMinutes();
      int queries = lines("queries").size() - before;
      assertTrue(queries <= allowed, queries + " queries");
    }
  }

  @Test
  void finishesABatchThatNeverReachedTheController() {
    String timeout =
        "echo 'sbatch: error: Batch job submission failed: Socket timed out on send/recv operation' >&2";
    Cluster doomed =
        connect(intercepting("sbatch", timeout + "; echo >>" + file("calls") + "; exit 1"));
    CompletableFuture<Sweep> submitting =
        CompletableFuture.supplyAsync(
            () -> doomed.submit(numbered(2, n -> SMALL, "true")), task -> new Thread(task).start());
    await().until(() -> !lines("calls").isEmpty());
    doomed.close();
    Throwable error = assertThrows(CompletionException.class, submitting::join).getCause();
    String id = assertInstanceOf(JobException.class, error).id();
    assertEquals(List.of(), cluster().prune(Duration.ZERO));
    assertEquals(List.of(), runs());

    Sweep sweep = cluster().sweep(id);

    assertEquals(Map.of(SUCCEEDED, 2), sweep.await(PATIENCE).counts());
    assertEquals(List.of(0, 1), runs());
  }

  @Test
  void reportsWhatSlurmRefusesOrCanNeverStart() {
    Resources nowhere = SMALL.partition("nowhere");
    SweepSpec refused = numbered(2, n -> nowhere, "true").key("mended");
    assertMentions(
        assertThrows(ClusterException.class, () -> cluster().submit(refused)).getMessage(),
        "Invalid partition");
    assertEquals(List.of(), cluster().sweepIds());

    List<Resources> mixed = List.of(SMALL, nowhere, nowhere, SMALL.time("10d"));
    Sweep sweep = cluster().submit(numbered(4, mixed::get, "true").key("mended"));

    assertMentions(
        assertThrows(JobException.class, () -> sweep.await(PATIENCE)).getMessage(),
        "n=3",
        "PartitionTimeLimit");
    sweep.cancel();
    Sweep attached = connect(fixture().profile()).sweep(sweep.id()).await(PATIENCE);
    assertEquals(Map.of(SUCCEEDED, 1, FAILED, 2, CANCELLED, 1), attached.counts());
    assertMentions(attached.jobs().get(2).explain(), "Invalid partition");
    Sweep astray = connect(fixture().profile().scheduler("direct")).sweep(sweep.id());
    assertMentions(
        assertThrows(JobException.class, astray::retryFailed).getMessage(), "belongs to slurm");
  }

  @Test
  @Disruptive
  void learnsACapThatTheProfileLacksAndRefusesUnderOneOfZero() {
    String user = ((SlurmFixture) fixture()).login().user();
    site.exec(
        "login",
        "sacctmgr -i modify user "
            + user
            + " set MaxSubmitJobs=3 && sed -i"
            + " 's/^AccountingStorageEnforce=.*/&,limits/' /etc/slurm/slurm.conf");
    site.faults().restart(Faults.Daemon.SLURMCTLD);

    Sweep sweep = cluster().submit(numbered(7, n -> SMALL, gate("go")));

    assertTrue(sweep.needsClient());
    assertEquals(3, fixture().queuedNames().size());
    open("go");
    assertEquals(Map.of(SUCCEEDED, 7), sweep.await(PATIENCE).counts());
    assertEquals(List.of(0, 1, 2, 3, 4, 5, 6), runs());

    awaitEmptyQueue();
    site.exec("login", "sacctmgr -i modify user " + user + " set MaxSubmitJobs=0");
    await()
        .until(
            () ->
                fixture()
                    .exec("sbatch --test-only --wrap true 2>&1 || true")
                    .contains("AssocMaxSubmitJobLimit"));
    assertMentions(
        assertThrows(
                ClusterException.class, () -> cluster().submit(numbered(7, n -> SMALL, "true")))
            .getMessage(),
        "AssocMaxSubmitJobLimit",
        "account(...)");
  }

  @Test
  void submitsPlainJobsWhereThereAreNoArrays() {
    Cluster cluster = connect(intercepting("scontrol", "echo 'MaxArraySize            = 0'; exit"));

    Sweep sweep = cluster.submit(numbered(2, n -> SMALL, "test -z \"$SLURM_ARRAY_JOB_ID\""));

    assertEquals(Map.of(SUCCEEDED, 2), sweep.await(PATIENCE).counts());
    assertEquals(List.of(0, 1), runs());
  }

  /**
   * Returns a profile under which a line of bash runs ahead of each use of one of Slurm's tools.
   */
  private Profile intercepting(String tool, String line) {
    String script = "#!/bin/bash\n" + line + "\nexec /usr/bin/" + tool + " \"$@\"\n";
    fixture()
        .exec(
            "mkdir %s && printf %%s %s >%s && chmod +x %3$s"
                .formatted(file("tools"), Sh.quote(script), file("tools/" + tool)));
    return fixture().profile().with("path", fixture().folder() + "/tools");
  }

  private SweepSpec numbered(int points, IntFunction<Resources> resources, String line) {
    Command command = Command.shell("echo $N >>" + file("runs") + "; " + line);
    return SweepSpec.of(
        Grid.of("n", IntStream.range(0, points).boxed().toList()),
        p -> JobSpec.of(resources.apply(p.getInt("n")), command.env("N", p.get("n"))));
  }

  private List<Integer> runs() {
    return lines("runs").stream().map(Integer::valueOf).sorted().toList();
  }
}
