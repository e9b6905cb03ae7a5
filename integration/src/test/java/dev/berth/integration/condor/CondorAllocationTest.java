package dev.berth.integration.condor;

import dev.berth.Profile;
import dev.berth.integration.StartsEarly;
import dev.berth.testkit.ClusterTest;
import dev.berth.testkit.TestCluster;
import dev.berth.testkit.contract.AllocationContract;
import dev.berth.testkit.contract.AllocationLinkContract;
import dev.berth.testkit.contract.CondorFixture;
import dev.berth.testkit.contract.SchedulerFixture;
import java.time.Duration;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Test;

@ClusterTest
@StartsEarly
class CondorAllocationTest {
  @Nested
  class Commands extends AllocationContract {
    @Override
    protected SchedulerFixture newFixture() {
      return new CondorFixture(TestCluster.shared());
    }
  }

  @Nested
  class Link extends AllocationLinkContract {
    @Override
    protected SchedulerFixture newFixture() {
      return new CondorFixture(TestCluster.shared());
    }

    // HTCondor keeps a slot for as long as a session into it is open.
    @Test
    void aBridgeWhoseClientHasFallenSilentDoesNotKeepTheSlot() {
      Profile profile = fixture().linkedProfile().idleTimeout(Duration.ofSeconds(8));
      connect(profile).allocate(SMALL).run("true").orThrow();

      fixture().link().stall();
      try {
        awaitEmptyQueue();
      } finally {
        fixture().link().restore();
      }
    }
  }
}
