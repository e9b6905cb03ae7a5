package dev.berth.internal;

import static dev.berth.Berth.cpu;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.berth.Allocation;
import dev.berth.Cluster;
import dev.berth.ClusterException;
import dev.berth.Command;
import dev.berth.ConnectionException;
import dev.berth.Execution;
import dev.berth.Grid;
import dev.berth.JobException;
import dev.berth.JobSpec;
import dev.berth.JobState;
import dev.berth.Profile;
import dev.berth.Result;
import dev.berth.Sweep;
import dev.berth.SweepSpec;
import dev.berth.internal.cluster.ClusterContext;
import dev.berth.internal.cluster.SubmitHosts;
import dev.berth.internal.transport.FaultyTransport;
import dev.berth.internal.transport.Host;
import dev.berth.internal.util.Reporter;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The futures of sweeps, commands and allocations, on this machine. */
class FuturesTest {
  private static final Duration PATIENCE = Duration.ofMinutes(1);

  private final Path gate;
  private final Command gated;
  private final FaultyTransport link = new FaultyTransport();
  private Profile profile;
  private Cluster cluster;

  FuturesTest(@TempDir Path folder) {
    this.gate = folder.resolve("go");
    this.gated = Command.shell("until [ -e '" + gate + "' ]; do sleep 0.1; done; echo through");
    this.profile =
        Profile.local().workDir(folder.resolve("work").toString()).with("direct.cpus", "1");
  }

  private void connect() {
    Schedulers schedulers = new Schedulers(List.of());
    SubmitHosts hosts =
        new SubmitHosts(
            List.of("here"), name -> Host.connect(name, profile, link, schedulers.telltales()));
    cluster =
        new ClusterHandle(
            ClusterContext.of(hosts, schedulers.on(hosts.primary()), new Reporter(news -> {})));
  }

  @AfterEach
  void close() {
    link.setDown(false);
    cluster.close();
  }

  private static <T> T valueOf(CompletableFuture<T> future) {
    return future.orTimeout(PATIENCE.toSeconds(), TimeUnit.SECONDS).join();
  }

  private static Throwable failureOf(CompletableFuture<?> future) {
    return valueOf(future.handle((value, error) -> error));
  }

  private Sweep gatedSweep() {
    return cluster.submit(SweepSpec.of(Grid.of("n", 1, 2), point -> JobSpec.of(cpu(1), gated)));
  }

  @Test
  void aCommandsFutureEndsItsInputUnlessThatWasAskedFor() throws IOException {
    connect();
    Execution fed = cluster.login().start(Command.of("cat"));
    OutputStream input = fed.stdin();
    CompletableFuture<Result> fedExit = fed.onExit();
    Execution unfed = cluster.login().start(Command.shell("cat; exit 3"));
    CompletableFuture<Result> unfedExit = unfed.onExit();

    assertThatThrownBy(() -> unfed.stdin().write('x')).hasMessageContaining("onExit()");
    assertThat(valueOf(unfedExit).exitCode()).isEqualTo(3);
    assertThat(fedExit).isNotDone();
    try (input) {
      input.write("late".getBytes(UTF_8));
    }
    assertThat(valueOf(fedExit).stdout()).isEqualTo("late");
    assertThat(fed.onExit()).isCompletedWithValue(fed.await());
  }

  @Test
  void aCommandThatIsAddedLaterDoesNotWaitForTheRequestThatIsUnderWay() {
    connect();
    CompletableFuture<Result> slow = cluster.login().start(gated).onExit();

    // Together these would outlast the test's patience if each waited for a request to run out.
    CompletableFuture<Boolean> quick =
        CompletableFuture.supplyAsync(
            () -> {
              for (int n = 0; n < 5; n++) {
                cluster.login().start(Command.of("cat")).onExit().join();
              }
              return true;
            });

    assertThat(valueOf(quick)).isTrue();
    assertThat(slow).isNotDone();
  }

  @Test
  void aCommandWhoseSupervisorIsKilledFailsOnlyItsOwnFuture() throws IOException {
    connect();
    CompletableFuture<Result> healthy = cluster.login().start(gated).onExit();

    Execution orphan = cluster.login().start(Command.shell("cat; kill -KILL $PPID"));

    assertThat(failureOf(orphan.onExit())).hasMessageContaining("It is not known how");
    Files.createFile(gate);
    assertThat(valueOf(healthy).stdout()).isEqualTo("through\n");
  }

  @Test
  void cancellingAFutureOrBlockingInItsContinuationDisturbsNothingElse() throws Exception {
    connect();
    Execution command = cluster.login().start(gated);
    Sweep sweep = gatedSweep();
    await().atMost(PATIENCE).until(() -> sweep.counts().containsKey(JobState.RUNNING));
    Allocation node = cluster.request(cpu(1));
    CompletableFuture<Boolean> release = new CompletableFuture<>();
    CountDownLatch blocked = new CountDownLatch(15);
    Runnable block =
        () -> {
          blocked.countDown();
          release.join();
        };
    for (int n = 0; n < 5; n++) {
      for (var future : List.of(command.onExit(), sweep.onExit(), node.onReady())) {
        CompletableFuture<Void> unused = future.thenRun(block);
      }
    }
    List.of(command.onExit(), sweep.onExit(), node.onReady()).forEach(it -> it.cancel(true));

    try {
      Files.createFile(gate);
      assertThat(valueOf(node.onReady())).isSameAs(node);
      assertThat(valueOf(node.start(Command.of("echo", "in")).onExit()).stdout()).isEqualTo("in\n");
      node.release();
      assertThat(valueOf(sweep.onExit()).counts()).isEqualTo(Map.of(JobState.SUCCEEDED, 2));
      assertThat(valueOf(command.onExit()).stdout()).isEqualTo("through\n");
      assertThat(blocked.await(PATIENCE.toSeconds(), TimeUnit.SECONDS)).isTrue();
    } finally {
      release.complete(true);
    }
  }

  @Test
  void releasingFailsTheFuturesOfARequestAndOfCommands() {
    connect();
    Allocation held = cluster.allocate(cpu(1));
    CompletableFuture<Result> exit = held.start(gated).onExit();
    Allocation queued = cluster.request(cpu(1));
    CompletableFuture<Allocation> ready = queued.onReady();

    queued.release();
    held.release();

    assertThat(List.of(ready, exit, queued.onReady(), held.onReady()))
        .map(FuturesTest::failureOf)
        .allSatisfy(
            error ->
                assertThat(error)
                    .isInstanceOf(JobException.class)
                    .hasMessageContaining("released"));
  }

  @Test
  void anAllocationThatIsOnlyWaitedForEndsAtItsIdleTimeout() {
    profile = profile.with("idleTimeout", "3s");
    connect();
    Allocation node = cluster.request(cpu(1));

    CompletableFuture<Allocation> unused = node.onReady();

    assertThat(valueOf(node.job().onExit()).reason()).contains("idle");
    assertThat(failureOf(node.onReady())).hasMessageContaining("idle");
  }

  @Test
  void closingTheClusterFailsEveryFuture() {
    connect();
    Execution command = cluster.login().start(gated);
    // The request and the points queue behind this.
    cluster.allocate(cpu(1));
    Allocation queued = cluster.request(cpu(1));
    Sweep sweep = cluster.submit(SweepSpec.of(Grid.of("n", 1), point -> JobSpec.of(cpu(1), gated)));
    List<CompletableFuture<?>> before = List.of(command.onExit(), sweep.onExit(), queued.onReady());

    cluster.close();

    try (Cluster other = Cluster.connect(profile)) {
      other.cancel(sweep.id());
      other.sweep(sweep.id()).await();
    }
    assertThat(before).map(FuturesTest::failureOf).hasOnlyElementsOfType(ClusterException.class);
    assertThat(List.of(command.onExit(), sweep.onExit(), queued.onReady()))
        .map(FuturesTest::failureOf)
        .hasOnlyElementsOfType(ClusterException.class);
  }

  @Test
  void afterACutTheyWaitForTheUserToLogInAndStartNoSecondFactor() throws IOException {
    connect();
    Execution command = cluster.login().start(gated);
    CompletableFuture<Result> exit = command.onExit();
    CompletableFuture<Sweep> sweep = gatedSweep().onExit();
    int tries = link.tries();

    link.needSecondFactor();
    link.cut();
    CompletableFuture<Result> later = command.onExit();
    Files.createFile(gate);

    await().atMost(PATIENCE).until(() -> link.tries() > tries);
    assertThat(link.logins()).isEqualTo(1);
    cluster.login().run("true");
    assertThat(valueOf(exit).stdout()).isEqualTo("through\n");
    assertThat(valueOf(later)).isSameAs(exit.join());
    assertThat(valueOf(sweep).counts()).isEqualTo(Map.of(JobState.SUCCEEDED, 2));
    assertThat(link.logins()).isEqualTo(2);
  }

  @Test
  void aLongOutageFailsACommandsFutureAndAnotherGetsTheResult() throws IOException {
    profile = profile.with("outageTimeout", "1s");
    connect();
    Execution command = cluster.login().start(gated);
    CompletableFuture<Result> exit = command.onExit();

    link.setDown(true);
    link.cut();

    assertThat(failureOf(exit)).isInstanceOf(ConnectionException.class);
    link.setDown(false);
    Files.createFile(gate);
    await().atMost(PATIENCE).ignoreExceptions().until(() -> !command.isRunning());
    assertThat(valueOf(command.onExit()).stdout()).isEqualTo("through\n");
  }
}
