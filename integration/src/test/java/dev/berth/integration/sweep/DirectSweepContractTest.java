package dev.berth.integration.sweep;

import dev.berth.testkit.ClusterTest;
import dev.berth.testkit.TestCluster;
import dev.berth.testkit.contract.DirectFixture;
import dev.berth.testkit.contract.SchedulerFixture;
import dev.berth.testkit.contract.SweepContract;

@ClusterTest
class DirectSweepContractTest extends SweepContract {
  @Override
  protected SchedulerFixture newFixture() {
    return new DirectFixture(TestCluster.shared());
  }
}
