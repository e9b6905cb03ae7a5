package dev.berth.integration.sweep;

import dev.berth.testkit.ClusterTest;
import dev.berth.testkit.TestCluster;
import dev.berth.testkit.contract.SchedulerFixture;
import dev.berth.testkit.contract.SlurmFixture;
import dev.berth.testkit.contract.SweepContract;

@ClusterTest
class SlurmSweepContractTest extends SweepContract {
  @Override
  protected SchedulerFixture newFixture() {
    return new SlurmFixture(TestCluster.shared());
  }
}
