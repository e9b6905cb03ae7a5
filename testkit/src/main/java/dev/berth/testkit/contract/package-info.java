/**
 * The tests that every scheduler must pass. Implement {@link
 * dev.berth.testkit.contract.SchedulerFixture}, and extend each contract that applies.
 *
 * <p>A fixture written for one release compiles and runs with later ones. The contracts may gain
 * tests.
 */
@NullMarked
package dev.berth.testkit.contract;

import org.jspecify.annotations.NullMarked;
