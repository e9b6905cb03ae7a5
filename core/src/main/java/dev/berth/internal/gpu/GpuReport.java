package dev.berth.internal.gpu;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.berth.Resources;
import dev.berth.spi.TextTable;
import dev.berth.spi.Units;
import java.nio.charset.Charset;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;

/** What is known of the GPUs of a job's latest attempt. It prints as a table with notes. */
public record GpuReport(Resources requested, Duration elapsed, Optional<GpuSamples> samples) {
  private static final int ENOUGH_SAMPLES = 10;

  // More than a sample's interval and NFS's delay together.
  private static final Duration USUAL_LAG = Duration.ofMinutes(3);

  // Under another encoding, System.out would print the blocks as question marks.
  private static final String LEVELS =
      Charset.defaultCharset().equals(UTF_8)
              && UTF_8.name().equalsIgnoreCase(System.getProperty("native.encoding"))
          ? "▁▂▃▄▅▆▇█"
          : "_.:-=+*#";

  public List<SampledGpu> gpus() {
    return samples
        .map(GpuSamples::gpus)
        .filter(gpus -> !gpus.isEmpty())
        .orElseGet(
            () ->
                Collections.nCopies(
                    samples.map(GpuSamples::granted).orElse(requested.gpus()),
                    SampledGpu.unmeasured(requested.gpuModel().orElse("GPU"))));
  }

  int nodes() {
    return samples.map(GpuSamples::nodes).orElse(requested.nodes());
  }

  /** Tells whether this many samples of a figure can stand for the whole attempt. */
  boolean isEnough(long count) {
    return count >= ENOUGH_SAMPLES && count * 10 >= rounds() * 9 && !stoppedEarly();
  }

  private long rounds() {
    return samples.map(GpuSamples::rounds).orElse(0L);
  }

  private boolean stoppedEarly() {
    return rounds() > 0 && samples.orElseThrow().covered().plus(USUAL_LAG).compareTo(elapsed) < 0;
  }

  private List<String> notes() {
    List<String> notes = new ArrayList<>(samples.map(GpuSamples::notes).orElse(List.of()));
    if (notes.isEmpty() && rounds() == 0) {
      notes.add(
          elapsed.compareTo(USUAL_LAG) < 0
              ? "There are no samples: the job has not run for long enough."
              : "There are no samples: the job could not write them, or is a script or from an earlier release.");
    }
    if (gpus().stream().anyMatch(SampledGpu::hasOnlyAnIdleSample)) {
      notes.add("One idle sample is too little to tell a GPU's use.");
    }
    if (stoppedEarly()) {
      notes.add(
          "The samples cover only the first %s. The disk may have been full."
              .formatted(Units.format(samples.orElseThrow().covered())));
    }
    if (nodes() > 1) {
      notes.add("Only the first of the job's %s nodes is sampled.".formatted(nodes()));
    }
    return notes;
  }

  private static String sparkline(SampledGpu gpu) {
    StringBuilder line = new StringBuilder();
    gpu.history()
        .chars()
        .forEach(level -> line.append(level == '-' ? ' ' : LEVELS.charAt(level - '0')));
    return line.toString();
  }

  /** Returns lines that each start with a line break, or nothing if the job has no GPU. */
  @Override
  public String toString() {
    List<SampledGpu> gpus = gpus();
    if (gpus.isEmpty()) {
      return "";
    }
    TextTable table =
        TextTable.of("GPU", "MODEL", "USE", "PEAK MEMORY", "SAMPLES", "USE OVER TIME");
    for (int number = 0; number < gpus.size(); number++) {
      SampledGpu gpu = gpus.get(number);
      long taken = gpu.samples() > 0 ? gpu.samples() : gpu.memorySamples();
      table.row(
          number,
          gpu.name(),
          gpu.utilizationText(),
          gpu.memoryText(),
          taken == rounds() ? taken : taken + " of " + rounds(),
          sparkline(gpu));
    }
    StringBuilder text = new StringBuilder("\n").append(table);
    notes().forEach(note -> text.append('\n').append(note));
    return text.toString();
  }
}
