package dev.berth.internal.gpu;

import dev.berth.JobState;
import dev.berth.Usage;
import dev.berth.spi.Units;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** Says what to ask for next time. "Advice" in docs/gpu-use.md has the evidence that each needs. */
public final class UsageAdvice {
  private static final long GIB = 1L << 30;
  private static final Duration LONG_ENOUGH = Duration.ofMinutes(5);

  // An idle GPU or slice shows less, and a framework that has opened one shows more.
  private static final long OPENED = GIB / 4;

  // Clusters have few GPUs or slices below half of this.
  private static final long LARGE_GPU = 15 * GIB;

  private UsageAdvice() {}

  /** {@code interactive} is for an allocation, which rests while its user thinks. */
  public static List<String> of(
      Usage usage, GpuReport report, JobState state, boolean interactive) {
    // Only the first node is sampled, and a scheduler's peak memory is not one node's.
    if (report.nodes() > 1) {
      return List.of();
    }
    // A job that failed may have died of a peak that no sample saw.
    boolean failed = state == JobState.FAILED || state == JobState.OUT_OF_MEMORY;
    // The CPU time of a process that was killed, or still runs, may be missing.
    boolean complete =
        state == JobState.SUCCEEDED && !interactive && usage.elapsed().compareTo(LONG_ENOUGH) >= 0;
    // Of a job with several tasks, a scheduler reports the largest task's memory.
    boolean hasTasks =
        usage.requested().options().values().stream()
            .flatMap(options -> options.keySet().stream())
            .anyMatch(key -> key.contains("task") || key.matches("-?n"));
    return Stream.of(
            unusedGpus(report, state.isFinal()),
            smallerGpu(report).filter(advice -> !failed),
            fewerCpus(usage).filter(advice -> complete && !hasTasks),
            lessMemory(usage).filter(advice -> complete && !hasTasks))
        .flatMap(Optional::stream)
        .toList();
  }

  private static Optional<String> unusedGpus(GpuReport report, boolean ended) {
    List<SampledGpu> gpus = report.gpus();
    long used = gpus.stream().filter(gpu -> gpu.percentSum() > 0).count();
    if (used == gpus.size() || !gpus.stream().allMatch(gpu -> report.isEnough(gpu.samples()))) {
      return Optional.empty();
    }
    String soFar = ended ? "" : " so far";
    boolean holdsMemory =
        gpus.stream().anyMatch(gpu -> gpu.percentSum() == 0 && gpu.peakBytes() >= GIB);
    if (used > 0 && holdsMemory) {
      return Optional.of(
          "Only %s of %s GPUs computed in any sample%s, but an idle one has memory in use. Ask for gpus(%1$s) only if that fits on fewer."
              .formatted(used, gpus.size(), soFar));
    }
    if (used > 0) {
      return Optional.of(
          "Only %s of %s GPUs %s used%s. Ask for gpus(%1$s), or start a process for each GPU with Command.onEachGpu()."
              .formatted(used, gpus.size(), used == 1 ? "was" : "were", soFar));
    }
    String subject = gpus.size() == 1 ? "The GPU was" : "The " + gpus.size() + " GPUs were";
    return Optional.of(
        gpus.stream().anyMatch(gpu -> gpu.peakBytes() >= OPENED)
            ? "%s idle in every sample%s, with memory in use. Look for what the program waits for, or run that part with gpus(0)."
                .formatted(subject, soFar)
            : "%s never used in any sample%s. Check that the program finds CUDA, or ask for gpus(0)."
                .formatted(subject, soFar));
  }

  private static Optional<String> smallerGpu(GpuReport report) {
    List<SampledGpu> used =
        report.gpus().stream()
            .filter(gpu -> gpu.samples() > 0 ? gpu.percentSum() > 0 : gpu.peakBytes() >= OPENED)
            .toList();
    long peak = report.gpus().stream().mapToLong(SampledGpu::peakBytes).max().orElse(0);
    long capacity = used.stream().mapToLong(SampledGpu::capacityBytes).min().orElse(0);
    long needed = gigabytesWithRoom(peak);
    if (capacity < LARGE_GPU
        || needed * GIB > capacity / 2
        || !report.gpus().stream().allMatch(gpu -> report.isEnough(gpu.memorySamples()))) {
      return Optional.empty();
    }
    boolean busy = used.stream().anyMatch(gpu -> gpu.utilization().orElse(0) >= 0.5);
    // Slices cannot work together as GPUs do.
    String smaller = used.size() == 1 ? "A smaller GPU or a MIG slice" : "Smaller GPUs";
    return Optional.of(
        "GPU memory reached %s of %s, though samples can miss a peak. %s with %sG may do%s: ask for gpus(%s, \"MODEL\") with a model from availability()."
            .formatted(
                Units.formatBytes(peak),
                Units.formatBytes(capacity),
                smaller,
                needed,
                busy ? ", at less speed" : "",
                used.size()));
  }

  private static Optional<String> fewerCpus(Usage usage) {
    int asked = usage.requested().cpus().orElse(1);
    double busy =
        usage.cpuTime().orElse(Duration.ZERO).toMillis()
            / (double) Math.max(1, usage.elapsed().toMillis());
    long needed = Math.max((long) Math.ceil(2 * busy), Math.max(1, usage.requested().gpus()));
    // Only a scheduler that follows all processes has a peak memory. Without one, the CPU time
    // lacks
    // the workers that nobody waited for.
    if (usage.peakMemoryBytes().isEmpty() || busy == 0 || needed * 2 > asked) {
      return Optional.empty();
    }
    return Optional.of(
        "The job kept its %s CPUs %s%% busy. Ask for cpus(%s)."
            .formatted(asked, Math.round(100 * busy / asked), needed));
  }

  private static Optional<String> lessMemory(Usage usage) {
    long asked = usage.requested().memoryBytes().orElse(0);
    long peak = usage.peakMemoryBytes().orElse(0);
    long needed = gigabytesWithRoom(peak);
    if (peak == 0 || asked < 4 * GIB || needed * GIB > asked / 2) {
      return Optional.empty();
    }
    return Optional.of(
        "Memory reached %s of %s, though the scheduler can miss a peak. Ask for memory(\"%sG\")."
            .formatted(Units.formatBytes(peak), Units.formatBytes(asked), needed));
  }

  /** Returns half as much again, in whole gigabytes. */
  private static long gigabytesWithRoom(long bytes) {
    return Math.max(1, (bytes + bytes / 2 + GIB - 1) / GIB);
  }
}
