package dev.berth.examples;

import static dev.berth.Berth.cpu;
import static dev.berth.JobState.CANCELLED;
import static dev.berth.JobState.SUCCEEDED;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.berth.Cluster;
import dev.berth.ClusterException;
import dev.berth.Command;
import dev.berth.Grid;
import dev.berth.Job;
import dev.berth.JobSpec;
import dev.berth.Profile;
import dev.berth.Sweep;
import dev.berth.SweepSpec;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class RandomSearchTest {
  // A poor point reports three steps and runs until it is stopped. The others get further, and end.
  private static final String TRAIN =
      """
      report() { echo "{\\"step\\": $1, \\"val_loss\\": $2}" >>"$BERTH_METRICS"; }
      case $LOSS in
        9 | NaN) for step in 1 2 3; do report $step $LOSS; done; sleep 120 ;;
        *) report 3 1; report 4 $LOSS ;;
      esac
      """;

  @Test
  void stopsThePointsThatTrailOrDivergeAndFindsTheBest(@TempDir Path folder) {
    Transcript said = new Transcript();
    Profile profile = Profile.local().workDir(folder.toString()).with("direct.cpus", "5");
    try (Cluster cluster = Cluster.connect(profile)) {
      Sweep sweep =
          cluster.submit(
              SweepSpec.of(
                  Grid.of("loss", 0.3, 9, 0.1, "NaN", 0.2),
                  p -> JobSpec.of(cpu(1), Command.shell(TRAIN).env("LOSS", p.get("loss")))));

      Job best = RandomSearch.watch(sweep, Duration.ofMillis(200), said.out);

      assertEquals("loss=0.1", best.name());
      assertEquals(
          List.of(SUCCEEDED, CANCELLED, SUCCEEDED, CANCELLED, SUCCEEDED),
          sweep.jobs().stream().map(Job::state).toList());
      said.expect("^Stopping loss=9$");
    }
  }

  @Test
  void showsAPointsErrorWhenAllFail(@TempDir Path folder) {
    try (Cluster cluster = Cluster.connect(Profile.local().workDir(folder.toString()))) {
      JobSpec fails = JobSpec.of(cpu(1), "echo No module named $((6 * 7)) >&2; exit 1");
      Sweep sweep = cluster.submit(SweepSpec.of(Grid.of("lr", 1, 2), p -> fails));

      ClusterException error =
          assertThrows(
              ClusterException.class,
              () -> RandomSearch.watch(sweep, Duration.ofMillis(200), new Transcript().out));

      assertTrue(error.getMessage().contains("No module named 42"), error::getMessage);
    }
  }
}
