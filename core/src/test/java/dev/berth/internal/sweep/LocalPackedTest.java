package dev.berth.internal.sweep;

import static dev.berth.Berth.cpu;
import static dev.berth.Berth.gpu;
import static dev.berth.JobState.CANCELLED;
import static dev.berth.JobState.SUCCEEDED;
import static dev.berth.JobState.TIMED_OUT;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.berth.Attempt;
import dev.berth.Berth;
import dev.berth.Cluster;
import dev.berth.Command;
import dev.berth.ConnectOptions;
import dev.berth.Grid;
import dev.berth.Job;
import dev.berth.JobResult;
import dev.berth.JobSpec;
import dev.berth.Profile;
import dev.berth.Progress;
import dev.berth.RefusedException;
import dev.berth.Resources;
import dev.berth.Sweep;
import dev.berth.SweepSpec;
import dev.berth.internal.direct.DirectScheduler;
import dev.berth.spi.Scheduler;
import dev.berth.spi.Sh;
import java.io.IOException;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Proxy;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What a packed sweep does on any scheduler, tried on plain processes. */
class LocalPackedTest {
  private static final Duration PATIENCE = Duration.ofMinutes(3);

  private final Path folder;
  private final Profile profile;
  private final List<Progress> news = new CopyOnWriteArrayList<>();
  private final List<Cluster> connections = new CopyOnWriteArrayList<>();

  LocalPackedTest(@TempDir Path folder) {
    this.folder = folder;
    this.profile =
        Profile.local()
            .workDir(folder + "/it's $work *")
            .with("direct.cpus", "16")
            .with("direct.gpus", "4");
  }

  @AfterEach
  void close() {
    connections.forEach(Cluster::close);
  }

  @Test
  void refusesAPointThatFitsNoWorkerAndLeavesNothing() {
    Resources worker = gpu(2, "a100").cpus(4).memory("8G").time("1h");
    Map<JobSpec, String> refusals =
        Map.of(
            JobSpec.of(gpu(3), "true"), "asks for 3 GPUs, and a worker has 2",
            JobSpec.of(cpu(5), "true"), "asks for 5 CPUs, and a worker has 4",
            JobSpec.of(cpu(1).memory("9G"), "true"), "asks for 9G of memory, and a worker has 8G",
            JobSpec.of(cpu(1).time("2h"), "true"), "asks for 2h, and a worker has 1h",
            JobSpec.of(cpu(1).nodes(2), "true"), "asks for 2 nodes",
            JobSpec.of(gpu(1, "h100"), "true"), "the GPU model \"h100\"",
            JobSpec.of(cpu(1).option("slurm", "nice", "5"), "true"), "the slurm options",
            JobSpec.of(cpu(1), "true").mailOnEnd("me@example.org"), "asks for mail");
    Cluster cluster = connect(profile);

    refusals.forEach(
        (job, words) -> {
          SweepSpec spec = points(JobSpec.of(gpu(1, "A100"), "true"), job).packed(worker, 2);
          String message =
              assertThrows(RefusedException.class, () -> cluster.submit(spec)).getMessage();
          assertTrue(message.contains(words) && message.contains("n=1"), message);
        });

    assertEquals(List.of(), cluster.sweepIds());
    assertThrows(IllegalArgumentException.class, () -> points(shell("true")).packed(worker, 0));
    assertThrows(
        IllegalArgumentException.class, () -> points(shell("true")).packed(worker.nodes(2), 1));
  }

  @Test
  void appliesTheSitesRulesToWorkersAndSizesThemForTheirGpus() {
    Profile site = profile.with("rules.timeRequired", "true").with("defaults.memory", "1G");
    SweepSpec spec = points(JobSpec.of(gpu(1).cpus(3).memory("2G"), "true"));

    String preview = Berth.preview(site, spec.packed(gpu(4).time("1h"), 1)).toString();

    assertTrue(preview.contains("berth_asked_cpus=12 berth_asked_gpus=4 berth_asked_memory=8192"));
    assertThrows(RefusedException.class, () -> Berth.preview(site, spec.packed(gpu(4), 1)));
  }

  @Test
  void saysSoWhenGpusWouldBeIdleOrWorkersDoNotFitTheQueue() {
    SweepSpec spec = points(JobSpec.of(gpu(1), "true"), JobSpec.of(gpu(1), "true"));

    Sweep sweep = connect(profile.with("limits.jobs", "1")).submit(spec.packed(gpu(2).cpus(1), 2));

    assertFalse(sweep.needsClient());
    assertEquals(Map.of(SUCCEEDED, 2), sweep.await(PATIENCE).counts());
    assertTrue(news.toString().contains("only 1 of their workers' 2 GPUs"), news::toString);
    assertTrue(news.toString().contains("room for 1 of its 2 workers"), news::toString);
  }

  @Test
  void runsNoMoreAtOnceThanCpusMemoryAndMaxParallelAllow() {
    String line = "mkdir %s/$BERTH_JOB_ID; sleep 0.3; ls %1$s | wc -l; rmdir %1$s/$BERTH_JOB_ID";
    Cluster cluster = connect(profile);
    Map<String, SweepSpec> sweeps =
        Map.of(
            "cpus", copies(cpu(2), line, "cpus").packed(cpu(5), 1),
            "memory", copies(cpu(1).memory("1G"), line, "memory").packed(cpu(4).memory("2G"), 1),
            "parallel", copies(cpu(1), line, "parallel").packed(cpu(2), 3).maxParallel(2));

    for (Sweep sweep : sweeps.values().stream().map(cluster::submit).toList()) {
      for (Job job : sweep.await(PATIENCE).jobs()) {
        assertTrue(Integer.parseInt(job.await().orThrow().stdout().strip()) <= 2, job::toString);
      }
    }
  }

  @Test
  void givesAPointItsSecretInputRanksMetricsAndLogFolder() {
    String line =
        "echo \"$SECRET $BERTH_MEMORY_MB\" $(cat); echo '{\"loss\": 2}' >>\"$BERTH_METRICS\"";
    SweepSpec spec =
        points(
            JobSpec.of(
                cpu(1).memory("5M"), Command.shell(line).secretEnv("SECRET", "a'b").stdin("in")),
            JobSpec.of(gpu(2), Command.shell("echo rank $RANK of $WORLD_SIZE").onEachGpu()),
            shell("echo logged").logDirectory(folder + "/logs"));

    Sweep sweep = connect(profile).submit(spec.packed(gpu(3).cpus(3), 1)).await(PATIENCE);

    List<String> out = sweep.jobs().stream().map(job -> job.await().orThrow().stdout()).toList();
    assertEquals("a'b 5 in\n", out.get(0));
    assertTrue(
        out.get(1).contains("rank 0 of 2") && out.get(1).contains("rank 1 of 2"), out::toString);
    assertEquals("logged\n", out.get(2));
    assertEquals(sweep.jobs().get(0), sweep.metrics().lowest("loss"));
    assertTrue(sweep.jobs().get(0).usage().cpuTime().isPresent());
  }

  @Test
  void aPointWithNoLimitThatTheWorkersTimeCutsShortRunsAgain() {
    String once = "((BERTH_ATTEMPT > 1)) || { sleep 300 & wait; }";
    SweepSpec spec =
        points(shell(once), shell("trap 'echo saved; exit 1' USR1 USR2; " + once).resumable());

    Sweep sweep = connect(profile).submit(spec.packed(cpu(2).time("12s"), 1)).await(PATIENCE);

    for (Job job : sweep.jobs()) {
      assertEquals(
          List.of(TIMED_OUT, SUCCEEDED), job.attempts().stream().map(Attempt::state).toList());
    }
    assertEquals("saved\n", sweep.jobs().get(1).await().stdout());
  }

  @Test
  void killsWhatAPointLeftOnItsGpuBeforeTheNextGetsIt() {
    assumeTrue(Files.exists(Path.of("/proc/self/environ")));
    String pid = Sh.quote(folder + "/pid");
    String daemon = "setsid sleep 300 >/dev/null 2>&1 & echo $! >" + pid + "; sleep 0.2";
    String look = "sleep 0.2; ! grep -qs 'sleep) [^Z]' /proc/$(cat " + pid + ")/stat";
    SweepSpec spec = points(JobSpec.of(gpu(1), daemon), JobSpec.of(gpu(1), look));

    Sweep sweep = connect(profile).submit(spec.packed(gpu(1), 1));

    assertEquals(Map.of(SUCCEEDED, 2), sweep.await(PATIENCE).counts());
  }

  @Test
  void aPointWhoseWrapperIsKilledRunsAgainInTheSameWorker() {
    String line = "((BERTH_ATTEMPT > 1)) || { kill -KILL $PPID; sleep 300; }";

    Sweep sweep = connect(profile).submit(points(shell(line)).packed(cpu(1), 1));

    JobResult result = sweep.jobs().get(0).await(PATIENCE);
    assertEquals(List.of(SUCCEEDED, 2), List.of(result.state(), result.attempts().size()));
  }

  @Test
  void aClaimThatIsGivenUpTwiceStartsItsPointOnce() throws IOException {
    String line =
        "echo $BERTH_ATTEMPT; ((BERTH_ATTEMPT > 1)) || { kill -KILL $PPID; sleep 300; }; " + gate();
    Sweep sweep = connect(profile).submit(points(shell(line)).packed(cpu(2), 1));
    Job point = sweep.jobs().get(0);
    await().atMost(PATIENCE).until(() -> point.attempts().size() == 2);
    Path again = Path.of(sweep.outputDirectory()).resolveSibling("batches/0/again/0-1");

    // This is what a worker does when it finds the list of one that was killed.
    Files.write(again, new byte[0]);
    await().atMost(PATIENCE).until(() -> !Files.exists(again));
    Files.createFile(folder.resolve("go"));

    assertEquals(2, point.await(PATIENCE).orThrow().attempts().size());
  }

  @Test
  void anExportedTimeoutForReadStopsNothing() {
    Sweep sweep =
        connect(profile.with("loginEnv.TMOUT", "1"))
            .submit(points(shell("sleep 2.5; echo $TMOUT")).packed(cpu(1), 1));

    JobResult result = sweep.jobs().get(0).await(PATIENCE);

    assertEquals(List.of("1\n", 1), List.of(result.stdout(), result.attempts().size()));
  }

  @Test
  void aPointThatCannotStartIsTriedAgainAtIntervalsUntilItCan() throws IOException {
    Sweep sweep =
        connect(profile)
            .submit(points(shell("echo up; " + gate()), shell("true")).packed(cpu(1), 1));
    Path run = Path.of(sweep.outputDirectory()).getParent();
    await().atMost(PATIENCE).until(() -> sweep.jobs().get(0).attempts().size() == 1);

    Files.move(run.resolve("wrapper.sh"), folder.resolve("away"));
    Files.createFile(folder.resolve("go"));
    await().atMost(PATIENCE).until(() -> Files.isSymbolicLink(run.resolve("batches/0/claims/1-2")));
    Files.move(folder.resolve("away"), run.resolve("wrapper.sh"));

    assertEquals(Map.of(SUCCEEDED, 2), sweep.await(PATIENCE).counts());
    assertFalse(Files.isSymbolicLink(run.resolve("batches/0/claims/1-6")));
  }

  @Test
  void waitsForAJobAndRetriesOnlyWithWhatFits() throws IOException {
    Cluster cluster = connect(profile);
    Job gate = cluster.submit(shell(gate() + "; exit 1"));
    SweepSpec unlike = points(shell("true").after(gate), shell("true")).packed(cpu(1), 1);
    assertThrows(RefusedException.class, () -> cluster.submit(unlike));
    Sweep sweep =
        cluster.submit(
            points(shell("true").after(gate), shell("true").after(gate)).packed(cpu(1), 2));

    Job tidy = cluster.submit(shell("true").afterEnd(sweep));

    Files.createFile(folder.resolve("go"));

    assertEquals(SUCCEEDED, tidy.await(PATIENCE).state());
    assertEquals(Map.of(CANCELLED, 2), sweep.await(PATIENCE).counts());
    assertTrue(sweep.jobs().get(1).await().reason().contains("depend"));
    assertThrows(
        RefusedException.class,
        () -> sweep.retryFailed(spec -> spec.afterEnd(gate).resources(cpu(2))));
    sweep.retryFailed(spec -> spec.afterEnd(gate));
    assertEquals(Map.of(SUCCEEDED, 2), sweep.await(PATIENCE).counts());
  }

  @Test
  void pointsWhoseLastWorkerDiedGoOnOnceAClientHasOnlyAttached() throws IOException {
    String id = sweepWithADeadWorker();
    try (Cluster brief = Cluster.connect(profile)) {
      assertFalse(brief.history().latest("sweep").state().isFinal());
      brief.sweep(id);
    }
    Cluster last = connect(profile);

    await().atMost(PATIENCE).until(() -> last.history().latest("sweep").state() == SUCCEEDED);
    // The worker writes to the folder after its last point has ended.
    await().atMost(PATIENCE).until(() -> last.queue().entries().isEmpty());
  }

  @Test
  void cancelAllReachesPointsWhoseWorkersHaveDied() throws IOException {
    String id = sweepWithADeadWorker();

    connect(profile).cancelAll();

    assertEquals(Map.of(CANCELLED, 2), connect(profile).sweep(id).await(PATIENCE).counts());
  }

  private String sweepWithADeadWorker() throws IOException {
    String kill = gate() + "; w=${BERTH_PACKED%%/*}; kill -KILL ${w##*.}";
    String line = "((BERTH_ATTEMPT > 1)) || { " + kill + "; sleep 300; }";
    String id;
    try (Cluster first = Cluster.connect(profile)) {
      id = first.submit(points(shell(line), shell("true")).packed(cpu(1), 1)).id();
    }
    Files.createFile(folder.resolve("go"));
    try (Cluster second = Cluster.connect(profile)) {
      await().atMost(PATIENCE).until(() -> second.queue().entries().isEmpty());
    }
    return id;
  }

  @Test
  void eachWorkerIsACallOfItsOwnWhereThereAreNoArrays() {
    Scheduler direct = new DirectScheduler();
    InvocationHandler noArrays =
        (proxy, method, arguments) ->
            method.getName().equals("maxArraySize") ? 0 : method.invoke(direct, arguments);
    Object scheduler =
        Proxy.newProxyInstance(
            getClass().getClassLoader(), new Class<?>[] {Scheduler.class}, noArrays);
    JobSpec job = shell("true");

    try (Cluster cluster =
        Cluster.connect(profile, ConnectOptions.defaults().addScheduler((Scheduler) scheduler))) {
      Sweep sweep = cluster.submit(points(job, job, job, job, job).packed(cpu(1), 2));

      assertEquals(Map.of(SUCCEEDED, 5), sweep.await(PATIENCE).counts());
      assertEquals(
          List.of("1", "1", "2", "2", "2"), sweep.jobs().stream().map(Job::schedulerId).toList());
    }
  }

  @Test
  void submitsNoMoreWorkersThanThePointsCanFill() {
    JobSpec job = JobSpec.of(gpu(1), gate());
    Cluster cluster = connect(profile);

    SweepSpec spec = points(job, job, job, job).maxParallel(2).packed(gpu(2), 2);

    Sweep sweep = cluster.submit(spec);

    assertTrue(Berth.preview(profile, spec).toString().contains("berth_workers=1 "));
    assertEquals(1, cluster.queue().entries().size());
    sweep.cancel();
    sweep.await(PATIENCE);
  }

  private SweepSpec copies(Resources resources, String line, String name) {
    Path shared = folder.resolve(name);
    assertTrue(shared.toFile().mkdir());
    JobSpec job = JobSpec.of(resources, line.formatted(Sh.quote(shared.toString())));
    return points(Collections.nCopies(6, job).toArray(JobSpec[]::new));
  }

  private String gate() {
    return "until [ -e '" + folder + "/go' ] || [ $SECONDS -gt 300 ]; do sleep 0.2; done";
  }

  private static JobSpec shell(String line) {
    return JobSpec.of(cpu(1), line);
  }

  private static SweepSpec points(JobSpec... jobs) {
    return SweepSpec.of(
        Grid.of("n", IntStream.range(0, jobs.length).boxed().toList()), p -> jobs[p.getInt("n")]);
  }

  private Cluster connect(Profile to) {
    Cluster cluster = Cluster.connect(to, ConnectOptions.defaults().progress(news::add));
    connections.add(cluster);
    return cluster;
  }
}
