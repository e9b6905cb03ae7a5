package dev.berth;

import java.util.OptionalDouble;
import java.util.OptionalLong;

/**
 * What a job used of one GPU or MIG slice, from samples that it takes about every 30 seconds. A
 * figure that Berth cannot know is empty, and the table of {@link Usage} says why.
 */
public interface GpuUsage {
  /**
   * Returns the model as {@code nvidia-smi} names it, such as {@code NVIDIA A100-SXM4-40GB}, and
   * for a slice also {@code MIG 1g.5gb}. If the device is not known, this is the model that was
   * asked for, or {@code GPU}.
   */
  String name();

  /**
   * Returns the mean share of the time, from 0 to 1, in which a kernel ran, however little of the
   * GPU that kernel filled. It is empty for a MIG slice, and while the only sample shows no use.
   */
  OptionalDouble utilization();

  /** Returns the most GPU memory in use in any sample. A peak between two samples is missed. */
  OptionalLong peakMemoryBytes();
}
