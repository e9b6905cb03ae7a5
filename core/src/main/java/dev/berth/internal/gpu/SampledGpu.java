package dev.berth.internal.gpu;

import dev.berth.GpuUsage;
import dev.berth.spi.Units;
import java.util.OptionalDouble;
import java.util.OptionalLong;

/**
 * The totals of one GPU's samples.
 *
 * @param samples how many have a utilization
 * @param percentSum the sum of those
 * @param idleSamples how many of the latest in a row show 0%
 * @param memorySamples how many have the memory in use
 * @param capacityBytes the GPU's memory, or 0 if that is not known
 * @param history for equal stretches of time, the mean use in sevenths, or "-" if there is none
 */
public record SampledGpu(
    String name,
    long samples,
    long percentSum,
    long idleSamples,
    long memorySamples,
    long peakBytes,
    long capacityBytes,
    String history)
    implements GpuUsage {

  static SampledGpu unmeasured(String name) {
    return new SampledGpu(name, 0, 0, 0, 0, 0, 0, "");
  }

  @Override
  public OptionalDouble utilization() {
    return samples == 0 || hasOnlyAnIdleSample()
        ? OptionalDouble.empty()
        : OptionalDouble.of((double) percentSum / (100 * samples));
  }

  /** The first sample comes when most programs are still loading, so its 0% says nothing. */
  boolean hasOnlyAnIdleSample() {
    return samples == 1 && percentSum == 0;
  }

  @Override
  public OptionalLong peakMemoryBytes() {
    return memorySamples == 0 ? OptionalLong.empty() : OptionalLong.of(peakBytes);
  }

  String utilizationText() {
    if (utilization().isEmpty()) {
      return "-";
    }
    long percent = Math.round(100 * utilization().getAsDouble());
    return percent == 0 && percentSum > 0 ? "<1%" : percent + "%";
  }

  String memoryText() {
    String capacity = capacityBytes == 0 ? "" : "/" + Units.formatBytes(capacityBytes);
    return memorySamples == 0 ? "-" : Units.formatBytes(peakBytes) + capacity;
  }

  @Override
  public String toString() {
    return "%s: use %s, peak memory %s".formatted(name, utilizationText(), memoryText());
  }
}
