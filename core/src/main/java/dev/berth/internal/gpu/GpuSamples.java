package dev.berth.internal.gpu;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.berth.internal.output.FileChunk;
import dev.berth.internal.output.FileChunk.Range;
import dev.berth.internal.rundir.RunStore.FileRange;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * A job's file {@code gpus}, as {@code sampler.sh} writes it.
 *
 * @param granted how many GPUs the job has on its first node
 * @param rounds how often the sampler has tried to take a sample
 * @param covered the time from the command's start to the latest try
 * @param gpus empty if the sampler does not know which GPUs are the job's
 * @param notes why figures or samples are missing
 */
public record GpuSamples(
    int granted,
    int nodes,
    Duration interval,
    long rounds,
    Duration covered,
    List<SampledGpu> gpus,
    List<String> notes) {
  private static final Pattern HEAD =
      Pattern.compile("(\\d{1,9}) (\\d{1,3}) (\\d{1,9}) (\\d{1,7}) (\\d{1,9}) (\\d{1,9})");
  private static final Pattern GPU =
      Pattern.compile(
          "gpu (\\d{1,9}) (\\d{1,11}) (\\d{1,9}) (\\d{1,9}) (\\d{1,9}) (\\d{1,9}) ([0-7-]{1,64}) (.+)");
  private static final String NOTE = "note ";
  private static final long MIB = 1 << 20;

  /** Returns what to read for the job with this folder. */
  public static FileRange fileIn(String folder) {
    return new FileRange(folder + "/gpus", new Range(0, 1 << 16));
  }

  /** Returns nothing if the file is missing, damaged or another attempt's. */
  public static Optional<GpuSamples> parse(FileChunk file, int attempt) {
    String text = new String(file.bytes(), UTF_8);
    List<String> lines = text.lines().toList();
    Matcher head = HEAD.matcher(text.endsWith("\nend\n") ? lines.get(0) : "");
    if (!head.matches() || number(head, 1) != attempt) {
      return Optional.empty();
    }
    List<SampledGpu> gpus = new ArrayList<>();
    List<String> notes = new ArrayList<>();
    for (String line : lines.subList(1, lines.size() - 1)) {
      Matcher gpu = GPU.matcher(line);
      if (gpu.matches() && number(gpu, 2) <= 100 * number(gpu, 1)) {
        gpus.add(gpu(gpu));
      } else if (line.startsWith(NOTE)) {
        notes.add(line.substring(NOTE.length()).replaceAll("\\p{Cc}", " "));
      }
    }
    // A later release may add kinds of lines, but a GPU's line that cannot be read is damage.
    if (!gpus.isEmpty() && gpus.size() != number(head, 2)) {
      return Optional.empty();
    }
    return Optional.of(
        new GpuSamples(
            (int) number(head, 2),
            (int) number(head, 3),
            Duration.ofMillis(number(head, 4)),
            number(head, 5),
            Duration.ofSeconds(number(head, 6)),
            List.copyOf(gpus),
            List.copyOf(notes)));
  }

  private static SampledGpu gpu(Matcher line) {
    return new SampledGpu(
        line.group(8),
        number(line, 1),
        number(line, 2),
        number(line, 3),
        number(line, 4),
        number(line, 5) * MIB,
        number(line, 6) * MIB,
        line.group(7));
  }

  private static long number(Matcher line, int group) {
    return Long.parseLong(line.group(group));
  }

  /** Returns the time from the first to the last of a GPU's latest idle samples in a row. */
  public Duration idleTime(SampledGpu gpu) {
    return interval.multipliedBy(Math.max(0, gpu.idleSamples() - 1));
  }
}
