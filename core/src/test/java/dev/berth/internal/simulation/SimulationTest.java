package dev.berth.internal.simulation;

import static org.assertj.core.api.Assertions.assertThat;

import dev.berth.JobState;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;

/** {@code -Dberth.seed=N} runs it with another seed. */
@Order(1)
class SimulationTest {
  @Test
  void tenThousandJobsUnderFaultsAreNeitherLostNorDoubledNorGivenAWrongEnding() {
    try (SimulatedSite site = new SimulatedSite()) {
      Simulation simulation = new Simulation(site, Long.getLong("berth.seed", 1));

      simulation.run(2000, 16, 500);

      assertThat(simulation.faults()).isEmpty();
      assertThat(simulation.endings().values().stream().mapToLong(count -> count).sum())
          .isEqualTo(10_000);
      // A run in which little went wrong would prove little.
      assertThat(simulation.endings().keySet())
          .containsAll(Simulation.ENDINGS)
          .contains(JobState.CANCELLED);
      assertThat(simulation.injected())
          .containsKeys(
              "REPLY_LOST",
              "REQUEST_LOST",
              "TAKEN_LATE",
              "failed query",
              "slow answer",
              "stale answer",
              "late file",
              "lost announcement",
              "cut link",
              "killed program",
              "requeue");
      System.out.println(simulation);
    }
  }
}
