package dev.berth.integration.sweep;

import dev.berth.testkit.ClusterTest;
import dev.berth.testkit.TestCluster;
import dev.berth.testkit.contract.CondorFixture;
import dev.berth.testkit.contract.SchedulerFixture;
import dev.berth.testkit.contract.SweepContract;

@ClusterTest
class CondorSweepContractTest extends SweepContract {
  @Override
  protected SchedulerFixture newFixture() {
    return new CondorFixture(TestCluster.shared());
  }
}
