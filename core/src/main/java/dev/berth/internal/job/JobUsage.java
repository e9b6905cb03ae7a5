package dev.berth.internal.job;

import dev.berth.GpuUsage;
import dev.berth.JobState;
import dev.berth.Resources;
import dev.berth.Usage;
import dev.berth.internal.cluster.ClusterContext;
import dev.berth.internal.gpu.GpuReport;
import dev.berth.internal.gpu.GpuSamples;
import dev.berth.internal.gpu.UsageAdvice;
import dev.berth.internal.rundir.BatchSpec;
import dev.berth.internal.rundir.Markers.Exit;
import dev.berth.spi.Consumption;
import dev.berth.spi.TextTable;
import dev.berth.spi.Units;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;

/** A job's use of what it asked for: the scheduler's figures, the markers' and the GPU samples. */
record JobUsage(
    Resources requested,
    Duration elapsed,
    Optional<Duration> cpuTime,
    OptionalLong peakMemoryBytes,
    GpuReport gpuReport,
    JobState state,
    boolean isAllocation)
    implements Usage {

  static Usage of(ClusterContext cluster, JobTracker job) {
    // The state comes first, so that figures from before the end are not taken for final ones.
    JobState state = job.state();
    Optional<BatchSpec> batch = job.batch().map(Batch::spec);
    Consumption measured =
        batch
            // The scheduler's figures for a packed point would be those of its whole worker.
            .filter(in -> !in.isPacked())
            .flatMap(cluster::queueHost)
            .map(host -> cluster.scheduler(batch.orElseThrow()).consumption(host, job.ref()))
            .orElse(Consumption.UNKNOWN);
    Optional<Duration> counted =
        job.markers().lastExit().filter(exit -> exit.code().isPresent()).map(Exit::cpuTime);
    Resources requested = job.facts().shape().resources();
    Duration elapsed =
        measured.elapsed().filter(time -> !time.isZero()).or(job::elapsed).orElse(Duration.ZERO);
    return new JobUsage(
        requested,
        elapsed,
        measured.cpuTime().filter(time -> !time.isZero()).or(() -> counted),
        measured.peakMemoryBytes(),
        new GpuReport(requested, elapsed, samples(cluster, job)),
        state,
        job.facts().isAllocation());
  }

  /**
   * A raw option can get a job GPUs that its resources do not count, so any job may have samples.
   */
  private static Optional<GpuSamples> samples(ClusterContext cluster, JobTracker job) {
    if (!job.hasStarted()) {
      return Optional.empty();
    }
    return GpuSamples.parse(
        cluster.store().read(List.of(GpuSamples.fileIn(job.facts().folder()))).get(0),
        job.markers().attempts().size());
  }

  @Override
  public List<GpuUsage> gpus() {
    return List.copyOf(gpuReport.gpus());
  }

  @Override
  public String toString() {
    Optional<Duration> cpuAsked =
        requested.cpus().stream()
            .mapToObj(cpus -> elapsed.multipliedBy((long) cpus * requested.nodes()))
            .findFirst();
    TextTable table =
        TextTable.of("", "USED", "OF")
            .row("time", Units.format(elapsed), requested.time().map(Units::format).orElse("-"))
            .row(
                "CPU time",
                cpuTime.map(Units::format).orElse("-"),
                cpuAsked.map(Units::format).orElse("-"))
            .row("peak memory", bytes(peakMemoryBytes), bytes(requested.memoryBytes()));
    List<String> advice = UsageAdvice.of(this, gpuReport, state, isAllocation);
    return table.toString()
        + gpuReport
        + (advice.isEmpty() ? "" : "\n\n" + String.join("\n", advice));
  }

  private static String bytes(OptionalLong bytes) {
    return bytes.isPresent() ? Units.formatBytes(bytes.getAsLong()) : "-";
  }
}
