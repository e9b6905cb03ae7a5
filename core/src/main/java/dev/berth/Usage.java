package dev.berth;

import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;

/**
 * What a job's latest attempt used, against what it asked for. It prints as a table, with advice on
 * what to ask for next time.
 */
public interface Usage {
  /** Returns what was asked for, with the profile's defaults filled in. */
  Resources requested();

  /** Returns the time on the node so far; zero if the job has not started. */
  Duration elapsed();

  /** Returns the CPU time of all its processes, where it is known. */
  Optional<Duration> cpuTime();

  /** Returns the most memory it held at once, where it is known. */
  OptionalLong peakMemoryBytes();

  /**
   * Returns an entry for each of the job's GPUs, also if nothing was measured. Of a job on several
   * nodes, these are the first node's.
   */
  List<GpuUsage> gpus();
}
