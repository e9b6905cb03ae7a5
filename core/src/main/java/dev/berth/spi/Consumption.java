package dev.berth.spi;

import java.time.Duration;
import java.util.Optional;
import java.util.OptionalLong;

/**
 * What a scheduler measured of a job's latest attempt.
 *
 * @param elapsed the time on the node
 * @param cpuTime the CPU time of all its processes
 * @param peakMemoryBytes the most memory it held at once
 */
public record Consumption(
    Optional<Duration> elapsed, Optional<Duration> cpuTime, OptionalLong peakMemoryBytes) {
  /** Nothing was measured. */
  public static final Consumption UNKNOWN =
      new Consumption(Optional.empty(), Optional.empty(), OptionalLong.empty());
}
