package dev.berth.integration.direct;

import dev.berth.integration.StartsEarly;
import dev.berth.testkit.contract.BatchContract;
import dev.berth.testkit.contract.LocalFixture;
import dev.berth.testkit.contract.ResumeContract;
import dev.berth.testkit.contract.SchedulerFixture;
import org.junit.jupiter.api.Nested;

@StartsEarly
class LocalContractTest {
  @Nested
  class Batch extends BatchContract {
    @Override
    protected SchedulerFixture newFixture() {
      return new LocalFixture();
    }
  }

  @Nested
  class Resume extends ResumeContract {
    @Override
    protected SchedulerFixture newFixture() {
      return new LocalFixture();
    }
  }
}
