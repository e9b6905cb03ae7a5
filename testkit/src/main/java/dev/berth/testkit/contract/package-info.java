/**
 * The tests that every scheduler must pass. Implement {@link
 * dev.berth.testkit.contract.SchedulerFixture}, and extend each contract that applies.
 */
@NullMarked
package dev.berth.testkit.contract;

import org.jspecify.annotations.NullMarked;
