package dev.berth.integration.service;

import static dev.berth.Berth.cpu;
import static dev.berth.JobState.CANCELLED;
import static dev.berth.JobState.FAILED;
import static dev.berth.JobState.PENDING;
import static dev.berth.JobState.RUNNING;
import static dev.berth.JobState.SUCCEEDED;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.berth.Allocation;
import dev.berth.Berth;
import dev.berth.Cluster;
import dev.berth.Command;
import dev.berth.Grid;
import dev.berth.JobException;
import dev.berth.JobSpec;
import dev.berth.JobState;
import dev.berth.Profile;
import dev.berth.Resources;
import dev.berth.Result;
import dev.berth.StateEvent;
import dev.berth.Sweep;
import dev.berth.SweepSpec;
import dev.berth.testkit.ClusterTest;
import dev.berth.testkit.FaultyLink;
import dev.berth.testkit.Login;
import dev.berth.testkit.TestCluster;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutionException;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

@ClusterTest
class EventsAndFuturesTest {
  private static final Duration PATIENCE = Duration.ofMinutes(3);
  private static final Resources SMALL = cpu(1).memory("100M").time("10m");

  private final TestCluster site;
  private final List<StateEvent> events = new CopyOnWriteArrayList<>();

  EventsAndFuturesTest(TestCluster site) {
    this.site = site;
  }

  private Profile profile(Login user, String scheduler) {
    assumeTrue(scheduler.equals("slurm") || site.hasCondor(), "This Debian suite has no HTCondor.");
    return (scheduler.equals("slurm") ? user.slurm() : user.condor()).with("queryInterval", "2s");
  }

  private static <T> T valueOf(CompletableFuture<T> future) throws Exception {
    return future.get(PATIENCE.toSeconds(), SECONDS);
  }

  private void awaitEvents(Map<String, List<JobState>> wanted) {
    await()
        .atMost(PATIENCE)
        .until(() -> events.stream().filter(it -> it.state().isFinal()).count() >= wanted.size());
    assertEquals(
        wanted,
        events.stream()
            .collect(
                Collectors.groupingBy(
                    StateEvent::id, Collectors.mapping(StateEvent::state, Collectors.toList()))));
  }

  @ParameterizedTest
  @ValueSource(strings = {"slurm", "condor"})
  void reportsShortJobsOfEveryKindOnce(String scheduler, @TempDir Path folder) throws Exception {
    Profile profile = profile(site.newUser(), scheduler);
    Path script =
        Files.writeString(
            folder.resolve("job"),
            scheduler.equals("slurm")
                ? "#!/bin/sh\n#SBATCH --mem=100M -t 5\ntrue\n"
                : "executable = /bin/true\nrequest_memory = 100\nqueue\n");
    try (Cluster cluster = Cluster.connect(profile)) {
      cluster.onEvent(events::add);

      String job = cluster.submit(SMALL, "exit 3").id();
      String own = cluster.submitScript(script).get(0).id();
      Sweep sweep = cluster.submit(SweepSpec.of(Grid.of("n", 1), at -> JobSpec.of(SMALL, "true")));

      assertEquals(Map.of(SUCCEEDED, 1), valueOf(sweep.onExit()).counts());
      Map<String, List<JobState>> wanted =
          Map.of(
              job,
              List.of(PENDING, RUNNING, FAILED),
              own,
              List.of(PENDING, RUNNING, SUCCEEDED),
              sweep.id() + ".0",
              List.of(PENDING, RUNNING, SUCCEEDED));
      awaitEvents(wanted);
      cluster.jobs();
      assertEquals(3, cluster.prune(Duration.ZERO).size());
      awaitEvents(wanted);
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"slurm", "condor"})
  void theFuturesOfAnAllocationAndItsCommandRideOutCuts(String scheduler) throws Exception {
    Login user = site.newUser();
    try (FaultyLink link = user.link();
        Cluster cluster = Cluster.connect(profile(link.login(), scheduler))) {
      cluster.onEvent(events::add);
      CompletableFuture<Allocation> ready = cluster.request(SMALL).onReady();
      link.cut();
      Allocation node = valueOf(ready);
      Command gated = Command.shell("cat; until ls ~ | grep -qx go; do sleep 0.2; done; echo done");
      CompletableFuture<Result> exit = node.start(gated).onExit();
      CompletableFuture<Result> endless = node.start(Command.of("sleep", "600")).onExit();

      link.cut();
      user.exec("touch go");

      assertEquals("done\n", valueOf(exit).stdout());
      node.job().cancel();
      Exception error = assertThrows(ExecutionException.class, () -> valueOf(endless));
      assertInstanceOf(JobException.class, error.getCause());
      awaitEvents(Map.of(node.id(), List.of(PENDING, RUNNING, CANCELLED)));
    }
  }

  @Test
  void theFutureOfARequestThatNoMachineMatchesFails() {
    try (Cluster cluster = Cluster.connect(profile(site.newUser(), "condor"))) {
      CompletableFuture<Allocation> ready = cluster.request(Berth.gpu(64)).onReady();

      Exception error = assertThrows(ExecutionException.class, () -> valueOf(ready));

      assertInstanceOf(JobException.class, error.getCause());
      assertTrue(error.getMessage().contains("cannot start"), error::getMessage);
    }
  }
}
