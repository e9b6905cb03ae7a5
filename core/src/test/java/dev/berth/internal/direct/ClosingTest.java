package dev.berth.internal.direct;

import static dev.berth.Berth.cpu;
import static dev.berth.internal.direct.Box.eventually;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.berth.Cluster;
import dev.berth.ConnectOptions;
import dev.berth.Grid;
import dev.berth.Job;
import dev.berth.JobSpec;
import dev.berth.JobState;
import dev.berth.Profile;
import dev.berth.SweepSpec;
import dev.berth.spi.Scheduler;
import java.io.IOException;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Proxy;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** What is left to write in the work directory once a cluster has closed. */
@Execution(ExecutionMode.CONCURRENT)
class ClosingTest {
  private static final Duration PATIENCE = Duration.ofMinutes(1);

  /** Leaves a process in a group of its own, which takes a while to end after TERM. */
  private static final String LEAVES_A_PROCESS =
      """
      set -m
      (trap 'sleep 1; echo late; exit' TERM; : >"$BERTH_OUTPUT_DIR/ready"; sleep 60 & wait) &
      until [ -e "$BERTH_OUTPUT_DIR/ready" ]; do sleep 0.1; done
      """;

  private enum Ending {
    BY_ITSELF,
    DELETED,
    IN_A_SWEEP,
    CANCELLED,
    CANCELLED_UNWATCHED,
    RELEASED,
    IDLED_OUT
  }

  private final Path work;
  private final Profile profile;

  ClosingTest(@TempDir Path work) {
    this.work = work;
    this.profile = Profile.local().workDir(work.toString()).with("direct.cpus", "2");
  }

  @ParameterizedTest
  @EnumSource
  void nothingIsLeftThatCouldWrite(Ending ending) throws IOException {
    Duration idle = ending == Ending.IDLED_OUT ? Duration.ofSeconds(1) : PATIENCE;
    try (Cluster cluster = Cluster.connect(profile.idleTimeout(idle))) {
      switch (ending) {
        case BY_ITSELF -> cluster.submit(cpu(1), LEAVES_A_PROCESS).await(PATIENCE);
        case DELETED -> {
          Job job = cluster.submit(cpu(1), LEAVES_A_PROCESS);
          job.await(PATIENCE);
          job.delete();
        }
        case IN_A_SWEEP ->
            cluster
                .submit(SweepSpec.of(Grid.of("n", 1, 2), p -> JobSpec.of(cpu(1), LEAVES_A_PROCESS)))
                .await(PATIENCE);
        case CANCELLED -> startLongJob(cluster).cancel();
        case CANCELLED_UNWATCHED -> {
          try (Cluster other = Cluster.connect(profile)) {
            startLongJob(other);
          }
          cluster.cancelAll();
        }
        case RELEASED -> cluster.allocate(cpu(1)).start("sleep 60");
        case IDLED_OUT -> cluster.request(cpu(1)).job().await(PATIENCE);
      }
    }

    assertEquals(List.of("lock/free"), queueFiles());
  }

  @Test
  void leavesAJobThatStillRunsAlone() throws IOException {
    String id;
    try (Cluster cluster = Cluster.connect(profile)) {
      id = cluster.submit(cpu(1), "cd \"$BERTH_OUTPUT_DIR/../../..\"; " + Box.GATE).id();
      cluster.submit(cpu(1), "true").await(PATIENCE);
    }

    assertTrue(queueFiles().contains("running/1_0"));
    assertFalse(queueFiles().contains("running/2_0"));
    Files.createFile(work.resolve("go"));
    try (Cluster cluster = Cluster.connect(profile)) {
      assertEquals(JobState.SUCCEEDED, cluster.job(id).await(PATIENCE).state());
    }
  }

  @Test
  void aLookAtTheQueueThatIsUnderWayEndsFirst() {
    CompletableFuture<Boolean> asked = new CompletableFuture<>();
    CompletableFuture<Boolean> closing = new CompletableFuture<>();
    CompletableFuture<Object> answer = new CompletableFuture<>();
    Scheduler direct = new DirectScheduler();
    InvocationHandler slowToList =
        (proxy, method, arguments) -> {
          if (method.getName().equals("live") && asked.complete(true)) {
            closing.join();
            answer.complete(method.invoke(direct, arguments));
            return answer.join();
          }
          return method.invoke(direct, arguments);
        };
    Object slow =
        Proxy.newProxyInstance(
            Scheduler.class.getClassLoader(), new Class<?>[] {Scheduler.class}, slowToList);
    try (Cluster cluster =
        Cluster.connect(profile, ConnectOptions.defaults().addScheduler((Scheduler) slow))) {
      Job job = cluster.submit(cpu(1), "sleep 60");
      eventually(asked::isDone);
      // A job's future fails as the cluster closes.
      CompletableFuture<?> unused =
          job.onExit().whenComplete((result, e) -> closing.complete(true));
      job.cancel();
    }

    assertTrue(answer.isDone());
  }

  @Test
  void doesNotMakeAWorkDirectory() {
    Cluster.connect(profile.workDir(work + "/unused")).close();

    assertFalse(Files.exists(work.resolve("unused")));
  }

  private static Job startLongJob(Cluster cluster) {
    Job job = cluster.submit(cpu(1), LEAVES_A_PROCESS + "sleep 60");
    eventually(() -> Files.exists(Path.of(job.outputDirectory(), "ready")));
    return job;
  }

  /** Lists the queue's jobs and its lock. Freeing the lock is the last write after a job's end. */
  private List<String> queueFiles() throws IOException {
    try (Stream<Path> files = Files.walk(work.resolve("direct"))) {
      return files
          .filter(file -> file.getParent().toString().matches(".*/(queue|running|lock)"))
          .map(file -> file.getParent().getFileName() + "/" + file.getFileName())
          .toList();
    }
  }
}
