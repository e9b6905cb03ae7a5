package dev.berth.integration.jvm;

import dev.berth.integration.StartsEarly;
import dev.berth.testkit.ClusterTest;
import dev.berth.testkit.TestCluster;
import dev.berth.testkit.contract.CondorFixture;
import dev.berth.testkit.contract.SchedulerFixture;

@ClusterTest
@StartsEarly
class CondorJvmTest extends RemoteJvmTestBase {
  @Override
  protected SchedulerFixture newFixture() {
    return new CondorFixture(TestCluster.shared());
  }
}
