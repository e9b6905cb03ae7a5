package dev.berth.integration.allocation;

import dev.berth.integration.StartsEarly;
import dev.berth.testkit.ClusterTest;
import dev.berth.testkit.TestCluster;
import dev.berth.testkit.contract.AllocationContract;
import dev.berth.testkit.contract.AllocationLinkContract;
import dev.berth.testkit.contract.SchedulerFixture;
import dev.berth.testkit.contract.SlurmFixture;
import org.junit.jupiter.api.Nested;

@ClusterTest
@StartsEarly
class SlurmAllocationTest {
  @Nested
  class Commands extends AllocationContract {
    @Override
    protected SchedulerFixture newFixture() {
      return new SlurmFixture(TestCluster.shared());
    }
  }

  @Nested
  class Link extends AllocationLinkContract {
    @Override
    protected SchedulerFixture newFixture() {
      return new SlurmFixture(TestCluster.shared());
    }
  }
}
