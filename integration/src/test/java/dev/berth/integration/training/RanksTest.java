package dev.berth.integration.training;

import dev.berth.Job;
import dev.berth.testkit.ClusterTest;
import dev.berth.testkit.Disruptive;
import dev.berth.testkit.TestCluster;
import dev.berth.testkit.contract.CondorFixture;
import dev.berth.testkit.contract.LocalFixture;
import dev.berth.testkit.contract.SchedulerFixture;
import dev.berth.testkit.contract.SlurmFixture;
import org.junit.jupiter.api.Nested;

class RanksTest {
  // It needs all four GPUs at once, which other tests would seldom leave free.
  @Nested
  @Disruptive
  class OnSlurm extends RanksTestBase {
    @Override
    protected SchedulerFixture newFixture() {
      return new SlurmFixture(TestCluster.disruptible());
    }

    @Override
    int nodes() {
      return 2;
    }

    @Override
    void warn(Job job) {
      fixture().exec("scancel --batch --signal=USR2 " + job.schedulerId());
    }
  }

  @Nested
  @ClusterTest
  class OnCondor extends RanksTestBase {
    @Override
    protected SchedulerFixture newFixture() {
      return new CondorFixture(TestCluster.shared());
    }

    @Override
    int nodes() {
      return 1;
    }

    @Override
    void warn(Job job) {
      fixture().preempt(job);
    }
  }

  @Nested
  class OnThisMachine extends RanksTestBase {
    @Override
    protected SchedulerFixture newFixture() {
      return new LocalFixture();
    }

    @Override
    int nodes() {
      return 1;
    }

    @Override
    void warn(Job job) {
      signalJobScript(job, "USR2");
    }
  }
}
