package dev.berth.integration.metrics;

import dev.berth.testkit.ClusterTest;
import dev.berth.testkit.TestCluster;
import dev.berth.testkit.contract.CondorFixture;
import dev.berth.testkit.contract.SchedulerFixture;

@ClusterTest
class CondorMetricsTest extends MetricsTestBase {
  @Override
  protected SchedulerFixture newFixture() {
    return new CondorFixture(TestCluster.shared());
  }
}
