package dev.berth.integration.strict;

import dev.berth.testkit.contract.Contract;
import dev.berth.testkit.contract.SchedulerFixture;

/** Gives each test an account on the guest, and the contracts' ways to pace a job. */
@OnStrictCluster
abstract class StrictTestBase extends Contract {
  @Override
  protected final SchedulerFixture newFixture() {
    return new StrictFixture();
  }
}
