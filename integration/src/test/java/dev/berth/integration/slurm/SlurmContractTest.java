package dev.berth.integration.slurm;

import dev.berth.testkit.ClusterTest;
import dev.berth.testkit.Disruptive;
import dev.berth.testkit.TestCluster;
import dev.berth.testkit.contract.BatchContract;
import dev.berth.testkit.contract.DisruptionContract;
import dev.berth.testkit.contract.LinkContract;
import dev.berth.testkit.contract.QueueContract;
import dev.berth.testkit.contract.ResumeContract;
import dev.berth.testkit.contract.SchedulerFixture;
import dev.berth.testkit.contract.SlurmFixture;
import org.junit.jupiter.api.Nested;

@ClusterTest
class SlurmContractTest {
  @Nested
  class Batch extends BatchContract {
    @Override
    protected SchedulerFixture newFixture() {
      return new SlurmFixture(TestCluster.shared());
    }
  }

  @Nested
  class Resume extends ResumeContract {
    @Override
    protected SchedulerFixture newFixture() {
      return new SlurmFixture(TestCluster.shared());
    }
  }

  @Nested
  class Link extends LinkContract {
    @Override
    protected SchedulerFixture newFixture() {
      return new SlurmFixture(TestCluster.shared());
    }
  }

  @Nested
  class Queue extends QueueContract {
    @Override
    protected SchedulerFixture newFixture() {
      return new SlurmFixture(TestCluster.shared());
    }
  }

  @Nested
  @Disruptive
  class Disruptions extends DisruptionContract {
    @Override
    protected SchedulerFixture newFixture() {
      return new SlurmFixture(TestCluster.disruptible());
    }
  }
}
