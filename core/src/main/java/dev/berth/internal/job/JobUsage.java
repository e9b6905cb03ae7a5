package dev.berth.internal.job;

import dev.berth.Resources;
import dev.berth.Usage;
import dev.berth.internal.cluster.ClusterContext;
import dev.berth.internal.rundir.BatchSpec;
import dev.berth.internal.rundir.Markers.Exit;
import dev.berth.spi.Consumption;
import dev.berth.spi.TextTable;
import dev.berth.spi.Units;
import java.time.Duration;
import java.util.Optional;
import java.util.OptionalLong;

/** A job's use of what it asked for: the scheduler's figures, filled in from the markers. */
record JobUsage(
    Resources requested, Duration elapsed, Optional<Duration> cpuTime, OptionalLong peakMemoryBytes)
    implements Usage {

  static Usage of(ClusterContext cluster, JobTracker job) {
    Optional<BatchSpec> batch = job.batch().map(Batch::spec);
    Consumption measured =
        batch
            .flatMap(cluster::queueHost)
            .map(host -> cluster.scheduler(batch.orElseThrow()).consumption(host, job.ref()))
            .orElse(Consumption.UNKNOWN);
    Optional<Duration> counted =
        job.markers().lastExit().filter(exit -> exit.code().isPresent()).map(Exit::cpuTime);
    return new JobUsage(
        job.facts().shape().resources(),
        measured.elapsed().filter(time -> !time.isZero()).or(job::elapsed).orElse(Duration.ZERO),
        measured.cpuTime().filter(time -> !time.isZero()).or(() -> counted),
        measured.peakMemoryBytes());
  }

  @Override
  public String toString() {
    Optional<Duration> cpuAsked =
        requested.cpus().stream()
            .mapToObj(cpus -> elapsed.multipliedBy((long) cpus * requested.nodes()))
            .findFirst();
    return TextTable.of("", "USED", "OF")
        .row("time", Units.format(elapsed), requested.time().map(Units::format).orElse("-"))
        .row(
            "CPU time",
            cpuTime.map(Units::format).orElse("-"),
            cpuAsked.map(Units::format).orElse("-"))
        .row("peak memory", bytes(peakMemoryBytes), bytes(requested.memoryBytes()))
        .toString();
  }

  private static String bytes(OptionalLong bytes) {
    return bytes.isPresent() ? Units.formatBytes(bytes.getAsLong()) : "-";
  }
}
