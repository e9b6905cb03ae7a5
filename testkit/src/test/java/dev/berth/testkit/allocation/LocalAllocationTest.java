package dev.berth.testkit.allocation;

import dev.berth.testkit.contract.AllocationContract;
import dev.berth.testkit.contract.LocalFixture;
import dev.berth.testkit.contract.SchedulerFixture;

class LocalAllocationTest extends AllocationContract {
  @Override
  protected SchedulerFixture newFixture() {
    return new LocalFixture();
  }
}
