package dev.berth.integration.jvm;

import static dev.berth.Berth.gpu;
import static dev.berth.JobState.FAILED;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import dev.berth.Cluster;
import dev.berth.Job;
import dev.berth.Profile;
import dev.berth.integration.jvm.Tasks.Diverged;
import dev.berth.integration.jvm.Tasks.Seen;
import dev.berth.jvm.Call;
import dev.berth.jvm.Jvm;
import dev.berth.jvm.Pool;
import dev.berth.testkit.contract.Contract;
import java.util.List;
import java.util.concurrent.CancellationException;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** What holds on every scheduler. */
abstract class JvmTestBase extends Contract {
  private Pool pool;

  /** Returns the profile with what it needs to find a Java. */
  Profile withJava(Profile profile) {
    return profile;
  }

  @Test
  void aTaskRunsAsAJobAndAnotherClientGetsItsOutcome() throws Exception {
    Cluster first = connect(withJava(fixture().profile()));
    Jvm jvm = Jvm.on(first);
    String greeting = "grüße $HOME";
    Call<Seen> good =
        jvm.submit(
            SMALL.memory("400M"),
            () -> {
              System.out.println(greeting);
              return Tasks.look();
            },
            spec -> spec.name("look"));
    Call<Integer> bad = jvm.submit(SMALL, Tasks::diverge, spec -> spec.after(good.job()));
    Call<Integer> never = jvm.submit(SMALL, () -> 1, spec -> spec.after(bad.job()));
    first.close();

    Jvm later = Jvm.on(cluster());
    Call<Seen> found = later.call(good.id(), Seen.class);
    Seen seen = value(found);
    assertEquals(good.id(), seen.jobId());
    assertEquals(1, seen.cpus());
    assertThat(seen.heapMb()).isBetween(250L, 399L);
    assertEquals("look", found.job().name());
    assertEquals(greeting + "\n", found.job().await().stdout());

    Throwable thrown = failure(later.call(bad.id(), int.class));
    assertThat(thrown).isInstanceOf(Diverged.class).hasRootCauseMessage("0/0");
    assertEquals("diverge", thrown.getStackTrace()[0].getMethodName());
    assertMentions(assertEnds(FAILED, cluster().job(bad.id())).stderr(), "loss is NaN");
    assertThrows(CancellationException.class, () -> value(later.call(never.id(), Integer.class)));
  }

  @Test
  void aPoolGivesEachTaskAGpuAndRunsItAgainWhenItsWorkerIsLost() throws Exception {
    Cluster cluster = connect(withJava(fixture().profile()));
    Pool gpus = pool(Jvm.on(cluster).pool(gpu(2).cpus(2).memory("1G").time("5m"), 1));
    Future<Seen> a = gpus.submit(Tasks.gated(fixture().folder(), "go"));
    Future<Seen> b = gpus.submit(Tasks.gated(fixture().folder(), "go"));
    awaitLines("go.runs", 2);

    cluster.jobs().get(0).cancel();

    awaitLines("go.runs", 4);
    open("go");
    assertThat(value(a).gpus()).doesNotContain(",").isNotEqualTo(value(b).gpus());
    assertThat(value(a).heapMb()).isBetween(250L, 511L);
    assertSquares(submitSquares(gpus, 500));
    gpus.close();
    assertThat(cluster.jobs()).hasSize(2).allMatch(Job::isAllocation);
    awaitEmptyQueue();
  }

  /** Notes a pool, so that a test that fails does not wait for its tasks. */
  Pool pool(Pool made) {
    pool = made;
    return made;
  }

  @AfterEach
  void stopPool() throws InterruptedException {
    if (pool != null) {
      pool.shutdownNow();
      assertThat(pool.awaitTermination(PATIENCE.toSeconds(), SECONDS)).as("%s", pool).isTrue();
    }
  }

  void awaitLines(String name, int count) {
    await().untilAsserted(() -> assertThat(lines(name)).as("%s", pool).hasSize(count));
  }

  static List<Future<Integer>> submitSquares(Pool pool, int count) {
    return IntStream.range(0, count).mapToObj(i -> pool.submit(() -> i * i)).toList();
  }

  static void assertSquares(List<Future<Integer>> squares) throws Exception {
    for (int i = 0; i < squares.size(); i++) {
      assertEquals(i * i, value(squares.get(i)));
    }
  }

  static <T> T value(Future<T> future) throws Exception {
    return future.get(PATIENCE.toSeconds(), SECONDS);
  }

  static Throwable failure(Future<?> future) {
    return assertThrows(ExecutionException.class, () -> value(future)).getCause();
  }
}
