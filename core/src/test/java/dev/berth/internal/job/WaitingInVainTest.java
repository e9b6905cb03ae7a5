package dev.berth.internal.job;

import static dev.berth.Berth.cpu;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.berth.Cluster;
import dev.berth.ClusterException;
import dev.berth.ConnectOptions;
import dev.berth.ConnectionException;
import dev.berth.Grid;
import dev.berth.Job;
import dev.berth.JobException;
import dev.berth.JobResult;
import dev.berth.JobSpec;
import dev.berth.JobState;
import dev.berth.Profile;
import dev.berth.Progress;
import dev.berth.Sweep;
import dev.berth.SweepSpec;
import dev.berth.WaitTimeoutException;
import dev.berth.internal.cluster.ClusterContext;
import dev.berth.internal.cluster.SubmitHosts;
import dev.berth.internal.direct.DirectScheduler;
import dev.berth.internal.rundir.JobShape;
import dev.berth.internal.rundir.Markers.Ending;
import dev.berth.internal.rundir.RunSpec;
import dev.berth.internal.rundir.SpecJson;
import dev.berth.internal.transport.Host;
import dev.berth.internal.transport.LocalTransport;
import dev.berth.internal.util.Clock;
import dev.berth.internal.util.Reporter;
import dev.berth.spi.JobStatus;
import dev.berth.spi.Scheduler;
import dev.berth.spi.SubmitOutcome;
import dev.berth.spi.SubmitPlan;
import java.io.IOException;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Proxy;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A wait ends, or says why it does not. The scheduler's answers can be replaced one by one. */
class WaitingInVainTest {
  private static final Duration PATIENCE = Duration.ofMinutes(1);
  private static final SweepSpec SWEEP =
      SweepSpec.of(Grid.of("n", 1, 2, 3), point -> JobSpec.of(cpu(1), "true"));

  private final Map<String, Supplier<Object>> answers = new ConcurrentHashMap<>();
  private final List<String> notices = new CopyOnWriteArrayList<>();
  private final Path work;
  private final Cluster cluster;

  WaitingInVainTest(@TempDir Path work) {
    this.work = work;
    Scheduler direct = new DirectScheduler();
    Scheduler scripted =
        (Scheduler)
            Proxy.newProxyInstance(
                Scheduler.class.getClassLoader(),
                new Class<?>[] {Scheduler.class},
                (proxy, method, arguments) -> {
                  Supplier<Object> answer = answers.get(method.getName());
                  try {
                    return answer == null ? method.invoke(direct, arguments) : answer.get();
                  } catch (InvocationTargetException e) {
                    throw e.getCause();
                  }
                });
    cluster =
        Cluster.connect(
            Profile.local()
                .workDir(work.toString())
                .with("queryInterval", "200ms")
                .with("outageTimeout", "1s"),
            ConnectOptions.defaults().addScheduler(scripted).progress(this::note));
  }

  private void note(Progress news) {
    if (news.kind() == Progress.Kind.NOTICE) {
      notices.add(news.message());
    }
  }

  @AfterEach
  void close() {
    answers.clear();
    cluster.cancelAll();
    cluster.close();
  }

  @Test
  void refusesASweepOfAUserWhoMayHaveNoJob() {
    refuseEveryJob(true);

    String message = assertThrows(ClusterException.class, () -> cluster.submit(SWEEP)).getMessage();

    assertTrue(message.contains("TooManyJobs") && message.contains("account(...)"), message);
    assertEquals(List.of(), cluster.sweepIds());
  }

  @Test
  void givesTheSchedulersWordsWhileASweepWaitsForOthers() {
    refuseEveryJob(false);

    Sweep sweep = cluster.submit(SWEEP);

    assertEquals(1, count("TooManyJobs"), notices::toString);
    answers.clear();
    assertEquals(Map.of(JobState.SUCCEEDED, 3), sweep.await(PATIENCE).counts());
  }

  @Test
  void stopsWaitingForASweepOnceNoJobOfTheUserCanMakeRoom() {
    Job other = cluster.submit(cpu(1), "sleep 600");
    refuseEveryJob(true);
    Sweep sweep = cluster.submit(SWEEP);
    CompletableFuture<JobResult> point = sweep.jobs().get(0).onExit();

    other.cancel();

    assertMentions(assertThrows(JobException.class, () -> sweep.await(PATIENCE)), "TooManyJobs");
    assertMentions(failure(point), "TooManyJobs");
  }

  @Test
  void aHeldBackPointOutlastsAnOutage() throws Exception {
    refuseEveryJob(false);
    Sweep sweep = cluster.submit(SWEEP);
    CompletableFuture<JobResult> point = sweep.jobs().get(0).onExit();

    failToPlan(ConnectionException.of(ConnectionException.Kind.LOST, "The link is gone.", null));

    assertThrows(WaitTimeoutException.class, () -> sweep.jobs().get(0).await(Duration.ZERO));
    answers.clear();
    assertEquals(JobState.SUCCEEDED, point.get(PATIENCE.toSeconds(), TimeUnit.SECONDS).state());
  }

  /** Returns once rounds have failed for longer than outageTimeout. */
  private void failToPlan(ClusterException error) {
    AtomicInteger rounds = new AtomicInteger();
    answers.put(
        "plan",
        () -> {
          rounds.incrementAndGet();
          throw error;
        });
    await().atMost(PATIENCE).until(() -> rounds.get() > 3);
  }

  @Test
  void onExitFailsAsAwaitDoesOnceAReasonHasLasted() throws IOException {
    Job job = neverStarting();
    CompletableFuture<JobResult> exit = job.onExit();
    await().atMost(PATIENCE).until(exit::isDone);

    JobException awaited = assertThrows(JobException.class, () -> job.await(PATIENCE));

    assertMentions(awaited, "too large");
    assertEquals(
        awaited.getMessage(), assertInstanceOf(JobException.class, failure(exit)).getMessage());
  }

  @Test
  void saysOnceThatTheQueueDoesNotAnswerAndOnceThatItDoes() {
    AtomicInteger queries = new AtomicInteger();
    answers.put(
        "live",
        () -> {
          queries.incrementAndGet();
          throw new ClusterException("squeue failed: Invalid user");
        });
    Job job = cluster.submit(cpu(1), "sleep 600");
    await().atMost(PATIENCE).until(() -> queries.get() > 4);

    assertEquals(1, count("Invalid user"), notices::toString);
    assertMentions(
        assertThrows(WaitTimeoutException.class, () -> job.await(Duration.ZERO)), "Invalid user");
    answers.clear();
    await().atMost(PATIENCE).until(() -> count("works again") == 1);
  }

  @Test
  void continuationsThatBlockHoldUpNeitherOthersNorClosing() throws InterruptedException {
    CompletableFuture<Boolean> release = new CompletableFuture<>();
    CountDownLatch blocked = new CountDownLatch(9);
    Path go = work.resolve("go");
    Job job = cluster.submit(cpu(1), "until [ -e " + go + " ]; do sleep 0.1; done");
    Runnable block =
        () -> {
          blocked.countDown();
          release.join();
        };
    try {
      try (Cluster second = Cluster.connect(cluster.profile())) {
        CompletableFuture<?> unused =
            second.job(job.id()).onExit().whenComplete((result, error) -> block.run());
      }
      for (int n = 0; n < 8; n++) {
        CompletableFuture<?> unused = job.onExit().thenRun(block);
      }
      cluster.files().write(go.toString(), "");
      assertTrue(blocked.await(PATIENCE.toSeconds(), TimeUnit.SECONDS));
    } finally {
      release.complete(true);
    }
  }

  @Test
  void saysThatAKeyNamesARunWithOtherResources() {
    JobSpec spec = JobSpec.of(cpu(1).time("1m"), "false").key("job");
    Job first = cluster.submit(spec);
    cluster.submit(spec);
    cluster.submit(SWEEP.key("sweep"));
    cluster.submit(SWEEP.key("sweep"));
    assertEquals(0, count("its key"), notices::toString);

    assertEquals(first, cluster.submit(JobSpec.of(cpu(1).time("2m"), "false").key("job")));
    cluster.submit(spec.resumable());
    cluster.submit(
        SweepSpec.of(Grid.of("n", 1, 2, 3), p -> JobSpec.of(cpu(1).time("2m"), "true"))
            .key("sweep"));

    assertEquals(List.of(2L, 1L), List.of(count("other resources"), count("other settings")));
  }

  @Test
  void recordsAnEndingThoughTheCallerIsInterrupted() {
    Profile profile = cluster.profile();
    SubmitHosts hosts =
        new SubmitHosts(
            List.of("here"), name -> Host.connect(name, profile, new LocalTransport(), List.of()));
    ClusterContext context =
        ClusterContext.of(hosts, new DirectScheduler(), new Reporter(this::note));
    JobMonitor monitor = new JobMonitor(context, new ConfiguredJobLimit(context));
    Path folder = work.resolve("runs/one");
    cluster.files().write(folder + "/stdout", "");
    JobTracker job =
        new JobTracker(
            Clock.SYSTEM,
            JobFacts.wrapped(
                "one", "one", RunSpec.Kind.JOB, JobShape.plain(cpu(1)), folder.toString(), ""),
            Optional.empty());
    Ending ending =
        new Ending(JobState.CANCELLED, OptionalInt.empty(), Instant.now(), List.of(), "by me");
    try {
      Thread.currentThread().interrupt();
      assertThrows(ClusterException.class, () -> monitor.end(List.of(job), ending));
      assertTrue(Thread.interrupted());

      await().atMost(PATIENCE).until(() -> job.state().isFinal());
      assertEquals("by me", job.markers().result().orElseThrow().reason());
    } finally {
      Thread.interrupted();
      hosts.close(new ClusterException("The test is over."));
    }
  }

  @Test
  void saysThatDirectivesInACommandAskForNothing() {
    String text = "#!/bin/bash\n#SBATCH --gres=gpu:1\ntrue";
    cluster.submit(cpu(1), "grep -c '#SBATCH -p' /dev/null");
    assertEquals(0, count("#SBATCH"));

    cluster.submit(cpu(1), text);
    cluster.submit(SweepSpec.of(Grid.of("n", 1, 2), point -> JobSpec.of(cpu(1), text)));

    assertEquals(2, count("#SBATCH"));
  }

  @Test
  void refusesAScriptOfAbsurdSize() throws IOException {
    for (String text : List.of("x".repeat((4 << 20) + 1), "#\n".repeat(100_001))) {
      Path script = Files.writeString(work.resolve("large.sh"), text);
      assertMentions(
          assertThrows(IllegalArgumentException.class, () -> cluster.submitScript(script)),
          "4 MiB and 100,000 lines");
    }
  }

  private void refuseEveryJob(boolean forTheUsersOwnJobs) {
    answers.put("plan", () -> new SubmitPlan(Map.of(), "false"));
    answers.put("readSubmitReply", () -> new SubmitOutcome.Full("TooManyJobs."));
    answers.put("limitsOwnJobs", () -> forTheUsersOwnJobs);
  }

  private Job neverStarting() throws IOException {
    answers.put("plan", () -> new SubmitPlan(Map.of(), "echo queued 7"));
    answers.put("history", List::of);
    answers.put(
        "live",
        () -> {
          throw new ClusterException("not yet");
        });
    Job job = cluster.submit(cpu(1), "true");
    String path = work + "/runs/" + job.id() + "/spec.json";
    String name =
        SpecJson.readRun(Files.readString(Path.of(path)), path).batch().orElseThrow().jobName();
    JobStatus stuck =
        new JobStatus(name, 0, "7", JobState.PENDING, "too large", "", OptionalInt.empty(), true);
    answers.put("live", () -> List.of(stuck));
    return job;
  }

  private long count(String words) {
    return notices.stream().filter(notice -> notice.contains(words)).count();
  }

  private static Throwable failure(CompletableFuture<?> future) {
    return Objects.requireNonNull(
        assertThrows(
                ExecutionException.class, () -> future.get(PATIENCE.toSeconds(), TimeUnit.SECONDS))
            .getCause());
  }

  private static void assertMentions(Throwable error, String words) {
    assertTrue(String.valueOf(error.getMessage()).contains(words), error::toString);
  }
}
