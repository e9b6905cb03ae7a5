package dev.berth.integration.fidelity;

import dev.berth.testkit.ClusterTest;
import dev.berth.testkit.TestCluster;
import dev.berth.testkit.contract.CondorFixture;
import dev.berth.testkit.contract.LocalFixture;
import dev.berth.testkit.contract.SchedulerFixture;
import dev.berth.testkit.contract.SlurmFixture;
import org.junit.jupiter.api.Nested;

class FidelityTest {
  @Nested
  @ClusterTest
  class OnSlurm extends FidelityTestBase {
    @Override
    protected SchedulerFixture newFixture() {
      return new SlurmFixture(TestCluster.shared());
    }
  }

  @Nested
  @ClusterTest
  class OnCondor extends FidelityTestBase {
    @Override
    protected SchedulerFixture newFixture() {
      return new CondorFixture(TestCluster.shared());
    }

    @Override
    boolean jobsInheritTheLogin() {
      return false;
    }
  }

  @Nested
  class OnThisMachine extends FidelityTestBase {
    @Override
    protected SchedulerFixture newFixture() {
      return new LocalFixture();
    }
  }
}
