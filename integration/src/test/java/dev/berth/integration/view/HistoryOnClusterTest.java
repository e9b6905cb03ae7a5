package dev.berth.integration.view;

import static dev.berth.Berth.cpu;
import static dev.berth.JobState.CANCELLED;
import static dev.berth.JobState.PENDING;
import static dev.berth.JobState.RUNNING;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;

import dev.berth.Cluster;
import dev.berth.Grid;
import dev.berth.History;
import dev.berth.Job;
import dev.berth.JobSpec;
import dev.berth.Profile;
import dev.berth.SweepSpec;
import dev.berth.testkit.ClusterTest;
import dev.berth.testkit.Login;
import dev.berth.testkit.TestCluster;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.awaitility.Awaitility;
import org.awaitility.core.ConditionFactory;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

@ClusterTest
class HistoryOnClusterTest {
  private final TestCluster site;

  HistoryOnClusterTest(TestCluster site) {
    this.site = site;
  }

  @ParameterizedTest
  @CsvSource({"slurm, scancel --me", "condor, condor_rm $USER"})
  void learnsAndRecordsEndingsThatNoClientSaw(String scheduler, String cancelAll) {
    Login user = site.newUser();
    Profile profile =
        scheduler.equals("condor") ? user.condor() : user.profile().scheduler(scheduler);
    JobSpec small = JobSpec.of(cpu(1).time("10m"), "sleep 600");
    String sweep;
    try (Cluster owner = Cluster.connect(profile)) {
      Job first = owner.submit(small.name("first"));
      Grid seeds = Grid.of("seed", List.of(1, 2));
      sweep = owner.submit(SweepSpec.of(seeds, point -> small.after(first)).name("later")).id();
      await().until(() -> !first.attempts().isEmpty());
    }

    try (Cluster viewer = Cluster.connect(profile)) {
      History before = viewer.history();
      user.exec(cancelAll);

      assertEquals(RUNNING, before.latest("first").state());
      assertEquals(Map.of(PENDING, 2), before.latest("later").counts());
      assertFalse(before.toString().contains("?"), before::toString);
      await()
          .untilAsserted(
              () -> {
                History after = viewer.history();
                assertEquals(
                    List.of(Map.of(CANCELLED, 2), Map.of(CANCELLED, 1)),
                    after.runs().stream().map(run -> run.counts()).toList(),
                    after::toString);
              });
      String result = profile.workDir() + "/runs/" + sweep + "/points/1/result";
      assertEquals("CANCELLED", viewer.files().read(result).split(" ", 2)[0]);
    }
  }

  private static ConditionFactory await() {
    return Awaitility.await().pollInterval(Duration.ofSeconds(1)).atMost(Duration.ofMinutes(2));
  }
}
