package dev.berth.integration.direct;

import dev.berth.testkit.ClusterTest;
import dev.berth.testkit.TestCluster;
import dev.berth.testkit.contract.BatchContract;
import dev.berth.testkit.contract.DirectFixture;
import dev.berth.testkit.contract.LinkContract;
import dev.berth.testkit.contract.ResumeContract;
import dev.berth.testkit.contract.SchedulerFixture;
import org.junit.jupiter.api.Nested;

@ClusterTest
class DirectContractTest {
  @Nested
  class Batch extends BatchContract {
    @Override
    protected SchedulerFixture newFixture() {
      return new DirectFixture(TestCluster.shared());
    }
  }

  @Nested
  class Resume extends ResumeContract {
    @Override
    protected SchedulerFixture newFixture() {
      return new DirectFixture(TestCluster.shared());
    }
  }

  @Nested
  class Link extends LinkContract {
    @Override
    protected SchedulerFixture newFixture() {
      return new DirectFixture(TestCluster.shared());
    }
  }
}
