package dev.berth.integration.retry;

import dev.berth.testkit.ClusterTest;
import dev.berth.testkit.TestCluster;
import dev.berth.testkit.contract.CondorFixture;
import dev.berth.testkit.contract.SchedulerFixture;

@ClusterTest
class CondorRetryTest extends RetryTestBase {
  @Override
  protected SchedulerFixture newFixture() {
    return new CondorFixture(TestCluster.shared());
  }
}
