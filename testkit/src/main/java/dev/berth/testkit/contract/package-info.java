/**
 * The tests that every scheduler must pass. Implement {@link
 * dev.berth.testkit.contract.SchedulerFixture}, and extend each contract that applies.
 *
 * <p>This package is experimental, like {@code dev.berth.spi}: it may change in any release.
 */
@NullMarked
package dev.berth.testkit.contract;

import org.jspecify.annotations.NullMarked;
