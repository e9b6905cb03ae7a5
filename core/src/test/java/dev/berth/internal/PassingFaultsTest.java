package dev.berth.internal;

import static dev.berth.Berth.cpu;
import static java.util.concurrent.CompletableFuture.supplyAsync;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.berth.Allocation;
import dev.berth.Cluster;
import dev.berth.ClusterException;
import dev.berth.Command;
import dev.berth.ConnectionException;
import dev.berth.Execution;
import dev.berth.Grid;
import dev.berth.Job;
import dev.berth.JobException;
import dev.berth.JobSpec;
import dev.berth.JobState;
import dev.berth.Profile;
import dev.berth.Runner;
import dev.berth.Sweep;
import dev.berth.SweepSpec;
import dev.berth.WaitTimeoutException;
import dev.berth.internal.cluster.ClusterContext;
import dev.berth.internal.cluster.SubmitHosts;
import dev.berth.internal.transport.FaultyTransport;
import dev.berth.internal.transport.Host;
import dev.berth.internal.util.Reporter;
import dev.berth.internal.util.Threads;
import dev.berth.internal.util.Waits;
import dev.berth.spi.Script;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executors;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** A fault that passes does no harm to healthy work, and what was given up does not go on. */
@Order(1)
class PassingFaultsTest {
  private static final Duration PATIENCE = Duration.ofMinutes(1);
  private static final String GATED =
      "echo ran >>runs; until [ -e go ]; do sleep 0.1; done; echo finished";

  private final Path folder;
  private final Profile profile;
  private final List<Cluster> clusters = new ArrayList<>();
  private final List<Host> hosts = new ArrayList<>();
  private FaultyTransport link = new FaultyTransport();

  PassingFaultsTest(@TempDir Path folder) {
    this.folder = folder;
    this.profile = Profile.local().workDir(folder.resolve("work").toString());
  }

  @AfterEach
  void close() {
    link.setDown(false);
    clusters.forEach(Cluster::close);
  }

  private Cluster connect(Profile wanted) {
    Schedulers schedulers = new Schedulers(List.of());
    SubmitHosts all =
        new SubmitHosts(
            List.of("here"), name -> Host.connect(name, wanted, link, schedulers.telltales()));
    hosts.add(all.primary());
    Cluster cluster =
        new ClusterHandle(
            ClusterContext.of(all, schedulers.on(all.primary()), new Reporter(news -> {})));
    clusters.add(cluster);
    return cluster;
  }

  private Command inFolder(String line) {
    return Command.shell(line).directory(folder.toString());
  }

  private void awaitFile(String name) {
    await().atMost(PATIENCE).until(() -> Files.exists(folder.resolve(name)));
  }

  private void program(String name, String body) throws IOException {
    Path file = Files.createDirectories(folder.resolve("bin")).resolve(name);
    Files.writeString(
        file, "#!/bin/bash\n" + body + "\nPATH=${PATH#*:} exec " + name + " \"$@\"\n");
    assertTrue(file.toFile().setExecutable(true));
  }

  private Profile withPrograms() {
    return profile.with("path", List.of(folder.resolve("bin").toString()));
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void aLongOutageLeavesTheCommandAloneAndTheErrorLeadsBackToIt(boolean onLogin) throws Exception {
    Cluster cluster = connect(profile.with("outageTimeout", "1s"));
    CompletableFuture<ConnectionException> failure =
        supplyAsync(
            () ->
                assertThrows(
                    ConnectionException.class,
                    () -> {
                      if (onLogin) {
                        cluster.login().run(inFolder(GATED));
                      } else {
                        cluster.run(cpu(1), inFolder(GATED));
                      }
                    }),
            Executors.newSingleThreadExecutor());
    awaitFile("runs");

    link.setDown(true);
    link.cut();
    Execution command = failure.get().execution().orElseThrow();
    link.setDown(false);

    await().atMost(PATIENCE).ignoreException(ConnectionException.class).until(command::isRunning);
    Files.createFile(folder.resolve("go"));
    assertEquals("finished\n", command.await().orThrow().stdout());
    assertEquals("ran\n", Files.readString(folder.resolve("runs")));
  }

  @Test
  void aCommandThatWasNeverSentHasNoExecution() {
    Runner login = connect(profile.with("outageTimeout", "1s")).login();
    link.setDown(true);
    link.cut();
    await().atMost(PATIENCE).until(() -> !hosts.get(0).link().isUp());

    assertTrue(
        assertThrows(ConnectionException.class, () -> login.run("true")).execution().isEmpty());
  }

  @Test
  void aWaitThatWasGivenUpLeadsToNoSecondFactor() throws IOException {
    Execution command = connect(profile).login().start(inFolder(GATED));
    link.needSecondFactor();
    assertThrows(WaitTimeoutException.class, () -> command.await(Duration.ofMillis(300)));

    link.cut();

    await().atMost(PATIENCE).until(() -> link.tries() > 1);
    await().during(Duration.ofSeconds(1)).until(() -> link.logins() == 1);
    Files.createFile(folder.resolve("go"));
    assertEquals("finished\n", command.await().stdout());
    assertEquals(2, link.logins());
  }

  @Test
  void anInterruptKillsTheFirstLoginCommandEvenIfTheKillArrivesFirst() throws IOException {
    // The start's mkdir is the first, and is held up until the kill has been recorded.
    program(
        "mkdir",
        """
        if [[ $* == *berth-login.* ]] && (set -C; echo "${!#}" >%s/spool) 2>/dev/null; then
          for ((n = 0; n < 100; n++)); do compgen -G "${!#}/*.kill" >/dev/null && break; sleep 0.1; done
        fi"""
            .formatted(folder));
    Runner login = connect(withPrograms()).login();
    Thread caller =
        new Thread(() -> assertThrows(ClusterException.class, () -> login.run(inFolder(GATED))));
    caller.start();
    awaitFile("spool");

    caller.interrupt();

    await().atMost(PATIENCE).ignoreExceptions().until(() -> states().contains("exit 143"));
    assertFalse(Files.exists(folder.resolve("runs")));
  }

  private String states() throws IOException {
    try (Stream<Path> files =
        Files.list(Path.of(Files.readString(folder.resolve("spool")).strip()))) {
      return Files.readString(
          files.filter(file -> file.toString().endsWith(".state")).findFirst().orElseThrow());
    }
  }

  @Test
  void aCommandThatFillsShmGoesOn() throws Exception {
    link = FaultyTransport.withSmallShm();

    String output =
        connect(profile).login().run("cat /dev/zero >/dev/shm/filler; seq 9999").orThrow().stdout();

    assertEquals(9999, output.lines().count());
  }

  @ParameterizedTest
  @ValueSource(ints = {0, 8, 24})
  void aSubmitGivesItsOneJobWhenShmIsNearlyFull(int freeKilobytes) throws Exception {
    link = FaultyTransport.withSmallShm();
    Cluster cluster = connect(profile);
    hosts
        .get(0)
        .run(
            Script.line(
                "cd /dev/shm; head -c %dk /dev/zero >gap; cat /dev/zero >filler; rm gap"
                    .formatted(freeKilobytes)));

    assertEquals("done\n", cluster.submit(cpu(1), "echo done").await(PATIENCE).stdout());
    assertEquals(1, cluster.jobs().size());
  }

  @Test
  void aSubmitThatIsKilledDoesNotClaimThatNothingWasSubmitted() throws IOException {
    // The script is the grandparent of its tar.
    program("tar", "kill -KILL $(ps -o ppid= -p $PPID); exit 1");
    Cluster cluster = connect(withPrograms());

    JobException error = assertThrows(JobException.class, () -> cluster.submit(cpu(1), "true"));

    assertTrue(error.getMessage().contains("It is not known whether"), error.getMessage());
  }

  @Test
  void oneTransferLongerThanTheIdleTimeoutCountsAsUse() throws IOException {
    program("tar", "! rm %s/slow 2>/dev/null || sleep 12".formatted(folder));
    Files.writeString(Files.createDirectory(folder.resolve("data")).resolve("file"), "text");
    try (Allocation node =
        connect(withPrograms().idleTimeout(Duration.ofSeconds(8))).allocate(cpu(1))) {
      Files.createFile(folder.resolve("slow"));

      node.files().download(folder + "/data", folder.resolve("copy"));

      assertFalse(Files.exists(folder.resolve("slow")));
      assertTrue(node.run("true").succeeded());
    }
  }

  @Test
  void aSweepThatQueuedNothingSaysSoEvenIfItsFolderCannotBeRemoved() throws IOException {
    program("tar", "[[ $* != */batches/* ]] || { echo No space left on device >&2; exit 1; }");
    program("rm", "[[ $* != *.old-* ]] || exit 1");
    Cluster cluster = connect(withPrograms());
    SweepSpec spec = SweepSpec.of(Grid.of("n", 1, 2), p -> JobSpec.of(cpu(1), "true"));

    ClusterException error = assertThrows(ClusterException.class, () -> cluster.submit(spec));

    assertTrue(error.getMessage().contains("No space left"), error.getMessage());
    assertFalse(error.getMessage().contains("only in part"), error.getMessage());
    assertEquals(1, error.getSuppressed().length);
  }

  enum SecondSubmit {
    OF_THE_SAME_CLIENT,
    HAS_RETURNED,
    IS_UNDER_WAY
  }

  @ParameterizedTest
  @EnumSource
  void aSubmitThatFailsSparesTheSweepThatAnotherHasMadeWithItsKey(SecondSubmit when)
      throws Exception {
    // The first submit finds the disk full for its batch. The second stops once it has its own.
    program(
        "tar",
        """
        if [[ $* == */batches/* ]] && mkdir %1$s/first 2>/dev/null; then
          until [ -e %1$s/fail ]; do sleep 0.1; done
          echo No space left on device >&2
          exit 1
        fi"""
            .formatted(folder));
    program(
        "mv",
        """
        if [[ $2 == */batches/ ]]; then
          PATH=${PATH#*:} mv "$@" && : >%1$s/second || exit
          until [ -e %1$s/go ]; do sleep 0.1; done
          exit 0
        fi"""
            .formatted(folder));
    SweepSpec spec = SweepSpec.of(Grid.of("n", 1, 2), p -> JobSpec.of(cpu(1), "true")).key("same");
    boolean isSameClient = when == SecondSubmit.OF_THE_SAME_CLIENT;
    Cluster first = connect(withPrograms());
    Cluster second = isSameClient ? first : connect(withPrograms());
    CompletableFuture<Sweep> failing = Threads.supply(() -> first.submit(spec));
    await().atMost(PATIENCE).until(() -> Files.exists(folder.resolve("first")));
    CompletableFuture<Sweep> other = Threads.supply(() -> second.submit(spec));
    if (isSameClient) {
      assertFalse(Waits.isDoneWithin(other, Duration.ofSeconds(2)));
    } else {
      await().atMost(PATIENCE).until(() -> Files.exists(folder.resolve("second")));
    }
    if (when == SecondSubmit.HAS_RETURNED) {
      Files.createFile(folder.resolve("go"));
      Waits.get(other);
    }

    Files.createFile(folder.resolve("fail"));
    ClusterException error = assertThrows(ClusterException.class, () -> Waits.get(failing));
    Files.writeString(folder.resolve("go"), "");

    assertTrue(error.getMessage().contains("No space left"), error.getMessage());
    assertEquals(!isSameClient, error.getMessage().contains("only in part"), error.getMessage());
    for (Job point : Waits.get(other).jobs()) {
      assertEquals(JobState.SUCCEEDED, point.await(PATIENCE).state());
    }
    assertEquals(List.of(Waits.get(other).id()), first.sweepIds());
  }

  /** Allocates on several threads until it is told to end. */
  static final class Pool {
    public static void main(String[] arguments) {
      Cluster cluster = Cluster.connect(Profile.local().workDir(arguments[0] + "/work"));
      // A program's own hook keeps the JVM, and so the pool, going after Berth's has finished.
      Runtime.getRuntime().addShutdownHook(new Thread(() -> Waits.sleep(Duration.ofSeconds(4))));
      var pool = Executors.newFixedThreadPool(2);
      for (int i = 0; i < 20; i++) {
        var unused =
            pool.submit(() -> cluster.run(cpu(1), Command.shell(GATED).directory(arguments[0])));
      }
    }
  }

  @Test
  void aThreadPoolLeavesNoAllocationWhenTheJvmIsToldToEnd() throws Exception {
    Process jvm =
        new ProcessBuilder(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-XX:TieredStopAtLevel=1",
                "-cp",
                System.getProperty("java.class.path"),
                Pool.class.getName(),
                folder.toString())
            .redirectErrorStream(true)
            .redirectOutput(folder.resolve("log").toFile())
            .start();
    Cluster cluster = connect(profile);
    try {
      awaitFile("runs");
      jvm.destroy();
      jvm.waitFor();

      await().atMost(PATIENCE).until(() -> cluster.queue().entries().isEmpty());
    } finally {
      jvm.destroyForcibly();
      cluster.cancelAll();
    }
  }
}
