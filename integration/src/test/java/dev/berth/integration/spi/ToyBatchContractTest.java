package dev.berth.integration.spi;

import dev.berth.testkit.contract.BatchContract;
import dev.berth.testkit.contract.SchedulerFixture;

class ToyBatchContractTest extends BatchContract {
  @Override
  protected SchedulerFixture newFixture() {
    return new ToyFixture();
  }
}
