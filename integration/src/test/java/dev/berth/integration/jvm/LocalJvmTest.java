package dev.berth.integration.jvm;

import static dev.berth.Berth.cpu;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.berth.Cluster;
import dev.berth.ClusterException;
import dev.berth.ConnectOptions;
import dev.berth.JobState;
import dev.berth.env.Venv;
import dev.berth.integration.StartsEarly;
import dev.berth.integration.jvm.Tasks.Diverged;
import dev.berth.integration.jvm.Tasks.Seen;
import dev.berth.jvm.Call;
import dev.berth.jvm.Jvm;
import dev.berth.jvm.Pool;
import dev.berth.jvm.Task;
import dev.berth.testkit.contract.LocalFixture;
import dev.berth.testkit.contract.SchedulerFixture;
import java.io.Serializable;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletionService;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorCompletionService;
import java.util.concurrent.Future;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.api.Test;

/** Also has what does not depend on the scheduler. */
@StartsEarly
class LocalJvmTest extends JvmTestBase {
  @Override
  protected SchedulerFixture newFixture() {
    return new LocalFixture();
  }

  @Test
  void aSingleSourceFilesQueuedTaskKeepsItsCodeAndItsExceptionComesAsText() throws Exception {
    Path source = Path.of(fixture().folder(), "Train.java");
    String gate = cluster().submit(SMALL, gate("go")).id();
    Files.writeString(
        source,
        """
        import dev.berth.*;
        public class Train {
          static class Own extends Exception { Own() { super("only this file knows me"); } }
          static int train() throws Own { throw new Own(); }
          public static void main(String[] args) {
            try (Cluster cluster = Cluster.connect(Profile.local().workDir(args[0]))) {
              System.out.print(dev.berth.jvm.Jvm.on(cluster)
                  .submit(Berth.cpu(1), Train::train, spec -> spec.after(cluster.job(args[1]))).id());
            }
          }
        }
        """);
    Process program =
        new ProcessBuilder(
                System.getProperty("java.home") + "/bin/java",
                "-XX:TieredStopAtLevel=1",
                "-cp",
                System.getProperty("java.class.path"),
                source.toString(),
                fixture().profile().workDir(),
                gate)
            .redirectError(ProcessBuilder.Redirect.INHERIT)
            .start();
    String id = new String(program.getInputStream().readAllBytes(), UTF_8);
    assertEquals(0, program.waitFor());
    Files.delete(source);
    cluster().storage().reclaim();
    open("go");

    Throwable thrown = failure(Jvm.on(cluster()).call(id, Integer.class));

    assertThat(thrown).hasMessage("Train$Own: only this file knows me");
    assertEquals("train", thrown.getStackTrace()[0].getMethodName());
  }

  @Test
  void aJobWithNoUsableResultSaysWhy() throws Exception {
    Jvm jvm = Jvm.on(connect(fixture().profile().with("java.maxResult", "1M")));
    byte[] large = new byte[17 << 20];
    Call<byte[]> tooLarge = jvm.submit(SMALL, () -> Arrays.copyOf(large, 2 << 20));
    Call<Object> unfit = jvm.submit(SMALL, () -> List.of(0.25, Path.of("model")));
    Call<Object> exits =
        jvm.submit(
            SMALL,
            () -> {
              System.exit(0);
              return null;
            });
    Call<Object> badOption = jvm.options("-Xnonsense").submit(SMALL, () -> null);

    assertThat(failure(tooLarge)).hasMessageContainingAll("java.maxResult", "It stays in");
    assertThat(failure(unfit)).hasMessageContainingAll("not Serializable", "[0.25, model]");
    assertThat(failure(exits)).hasMessageContaining("System.exit");
    assertThat(failure(badOption)).hasMessageContaining("-Xnonsense");
    Jvm roomy = Jvm.on(cluster());
    assertThat(value(roomy.call(tooLarge.id(), byte[].class))).hasSize(2 << 20);
    assertThat(failure(roomy.call(tooLarge.id(), String.class))).hasMessageContaining("String");
  }

  @Test
  void aKeyGivesOneJobWhichCanBeCancelled() throws Exception {
    List<String> heard = new CopyOnWriteArrayList<>();
    try (Cluster cluster =
        Cluster.connect(
            fixture().profile(),
            ConnectOptions.defaults().progress(it -> heard.add(it.message())))) {
      Jvm jvm = Jvm.on(cluster);
      Task<Seen> task = Tasks.gated(fixture().folder(), "never");
      String id = jvm.submit(SMALL, task, spec -> spec.key("once")).id();
      assertEquals(id, jvm.submit(SMALL, task, spec -> spec.key("once")).id());
      assertThat(heard).noneMatch(message -> message.contains("another command"));
      assertEquals(id, jvm.submit(SMALL, Tasks::look, spec -> spec.key("once")).id());
      assertThat(heard).anyMatch(message -> message.contains("another command"));
    }
    Call<Seen> call = Jvm.on(cluster()).call(cluster().jobs().get(0).id(), Seen.class);
    awaitState(call.job(), JobState.RUNNING);

    assertThrows(TimeoutException.class, () -> call.get(1, MILLISECONDS));
    Thread.currentThread().interrupt();
    assertThrows(InterruptedException.class, call::get);
    assertFalse(call.cancel(false));
    assertTrue(call.cancel(true) && call.isCancelled() && call.isDone());
    assertThrows(CancellationException.class, call::get);
    assertEnds(JobState.CANCELLED, call.job());
  }

  @Test
  void whatCannotRunIsRefusedBeforeAnythingIsQueued() {
    fixture()
        .exec(
            "python3 -m venv --without-pip old && cd old/bin"
                + " && printf '#!/bin/sh\\necho openjdk version \\\\\"1.8.0_292\\\\\" >&2' >java && chmod +x java");
    Jvm jvm = Jvm.on(cluster());
    Path notSerializable = Path.of("data");

    assertThatThrownBy(
            () -> jvm.in(Venv.existing(fixture().folder() + "/old")).submit(SMALL, () -> 1))
        .isInstanceOf(ClusterException.class)
        .hasMessageContainingAll("needs Java 17", "1.8.0_292");
    assertThatThrownBy(() -> jvm.submit(SMALL, () -> notSerializable.toString()))
        .isInstanceOf(IllegalArgumentException.class)
        .hasMessageContaining("Path");
    assertThrows(IllegalArgumentException.class, () -> jvm.options("-Xmx1g -Xss1m"));
    assertThrows(IllegalArgumentException.class, () -> jvm.pool(SMALL, 0));
    try (Pool pool = jvm.pool(SMALL, 1)) {
      Callable<Integer> plain = () -> 1;
      assertThatThrownBy(() -> pool.submit(plain)).hasMessageContaining("Task");
    }
    assertThat(cluster().jobs()).isEmpty();
  }

  @Test
  void aPoolIsAnExecutorServiceInWhichATaskFailsAlone() throws Exception {
    String folder = fixture().folder();
    Cluster cluster = connect(fixture().profile().with("java.maxResult", "1M"));
    Pool pool = pool(Jvm.on(cluster).pool(cpu(2), 1));
    Future<Seen> bystander = pool.submit(Tasks.gated(folder, "go"));
    Future<Object> crash =
        pool.submit(
            () -> {
              Runtime.getRuntime().halt(3);
              return null;
            });
    assertThat(failure(crash)).hasMessageContaining("exit code 3");
    assertThat(failure(pool.submit(() -> new byte[2 << 20]))).hasMessageContaining("maxResult");
    assertThat(failure(pool.submit(() -> Tasks.chain(600)))).hasMessageContaining("500 objects");

    List<Task<Integer>> two = List.of(Tasks::diverge, () -> 2);
    List<Future<Integer>> all = pool.invokeAll(two);
    assertThat(all).allMatch(Future::isDone);
    assertThat(failure(all.get(0))).isInstanceOf(Diverged.class);
    assertEquals(2, pool.invokeAny(two));
    assertThrows(ExecutionException.class, () -> pool.invokeAny(two.subList(0, 1)));
    List<Task<Seen>> slow = List.of(Tasks.gated(folder, "never"));
    assertThrows(TimeoutException.class, () -> pool.invokeAny(slow, 10, MILLISECONDS));
    assertThat(pool.invokeAll(slow, 10, MILLISECONDS)).allMatch(Future::isCancelled);
    CompletionService<Integer> service = new ExecutorCompletionService<>(pool);
    assertEquals(service.submit(two.get(1)), service.take());
    assertEquals("given", value(pool.submit((Runnable & Serializable) () -> {}, "given")));

    open("go");
    assertEquals(1, value(bystander).cpus());
    assertThat(lines("go.runs")).hasSize(1);
    pool.shutdown();
    assertThrows(RejectedExecutionException.class, () -> pool.submit(() -> 1));
    pool.close();
    assertTrue(pool.isTerminated());
    assertThat(cluster.jobs()).hasSize(1);
  }

  @Test
  void cancellingInterruptsATaskAndKillsOneThatGoesOn() throws Exception {
    String folder = fixture().folder();
    Pool pool = pool(Jvm.on(cluster()).pool(cpu(1), 1));
    Future<Seen> polite = pool.submit(Tasks.gated(folder, "polite"));
    Future<Seen> unstarted = pool.submit(Tasks.gated(folder, "unstarted"));
    Future<Object> deaf =
        pool.submit(
            () -> {
              Tasks.note(folder, "deaf.runs");
              while (true) {
                Thread.interrupted();
                LockSupport.park();
              }
            });
    Future<Seen> last = pool.submit(Tasks.gated(folder, "last"));
    Future<Seen> unsent = pool.submit(Tasks.gated(folder, "unsent"));
    awaitLines("polite.runs", 1);

    assertTrue(unstarted.cancel(false) && polite.cancel(true));
    awaitLines("deaf.runs", 1);
    assertEquals(lines("polite.runs"), lines("deaf.runs"));
    assertTrue(deaf.cancel(true));
    awaitLines("last.runs", 1);
    assertThat(ProcessHandle.of(Long.parseLong(lines("deaf.runs").get(0)))).isEmpty();

    assertEquals(List.of(unsent), pool.shutdownNow());
    assertTrue(last.isCancelled());
    assertThat(lines("unstarted.runs")).isEmpty();
    awaitEmptyQueue();
  }

  @Test
  void anIdlePoolGivesItsAllocationBackAndAsksAgain() throws Exception {
    Cluster cluster = connect(fixture().profile().with("pool.idleTimeout", "1s"));
    Pool pool = pool(Jvm.on(cluster).pool(cpu(1), 3));
    assertThat(cluster.jobs()).isEmpty();
    String first = value(pool.submit(Tasks::look)).jobId();

    await().until(() -> cluster.job(first).state().isFinal());

    assertThat(value(pool.submit(Tasks::look)).jobId()).isNotEqualTo(first);
    assertThat(cluster.jobs()).hasSize(2);
  }

  @Test
  void aPoolThatCanHaveNoWorkerFailsItsTasksWithTheReason() {
    Pool pool = pool(Jvm.on(cluster()).pool(SMALL.gpus(64), 2));

    assertThat(failure(pool.submit(() -> 1)))
        .hasMessageContainingAll("cannot start a worker", "64");
  }
}
