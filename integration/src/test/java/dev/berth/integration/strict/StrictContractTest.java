package dev.berth.integration.strict;

import dev.berth.testkit.contract.AllocationContract;
import dev.berth.testkit.contract.BatchContract;
import dev.berth.testkit.contract.ResumeContract;
import dev.berth.testkit.contract.SchedulerFixture;
import dev.berth.testkit.contract.SweepContract;
import org.junit.jupiter.api.Nested;

@OnStrictCluster
class StrictContractTest {
  @Nested
  class Allocations extends AllocationContract {
    @Override
    protected SchedulerFixture newFixture() {
      return new StrictFixture();
    }
  }

  @Nested
  class Batch extends BatchContract {
    @Override
    protected SchedulerFixture newFixture() {
      return new StrictFixture();
    }
  }

  @Nested
  class Resume extends ResumeContract {
    @Override
    protected SchedulerFixture newFixture() {
      return new StrictFixture();
    }
  }

  @Nested
  class Sweeps extends SweepContract {
    @Override
    protected SchedulerFixture newFixture() {
      return new StrictFixture();
    }
  }
}
