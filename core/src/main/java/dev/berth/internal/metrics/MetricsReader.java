package dev.berth.internal.metrics;

import dev.berth.Job;
import dev.berth.JobException;
import dev.berth.JobState;
import dev.berth.Metrics;
import dev.berth.Point;
import dev.berth.internal.rundir.MetricsStore;
import dev.berth.internal.rundir.RunStore;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;

/** One reading of the metrics of a run's jobs. */
public final class MetricsReader {
  private static final long MOST_IN_A_FILE = 64 << 20;
  private static final long MOST_IN_ALL = 512 << 20;
  private static final int MOST_NAMES = 1_000_000;

  /** A job, whose file is at this path in the run directory. */
  private record Source(Job job, JobState state, Map<String, String> parameters, String file) {
    // The state is taken first, since only the file of a job that had ended by then is complete.
    Source(Job job, Map<String, String> parameters, String file) {
      this(job, job.state(), parameters, file);
    }
  }

  private final MetricsStore store;
  private final String id;
  private final Map<String, Source> sources = new HashMap<>();
  private final Map<String, Reported> reported = new HashMap<>();
  private int names;

  private MetricsReader(MetricsStore store, String id) {
    this.store = store;
    this.id = id;
  }

  public static Metrics ofJob(RunStore store, Job job) {
    // A job's file lies beside its checkpoint folder, which a point's jobs share in the same way.
    String checkpoint = job.checkpointDirectory();
    String folder = checkpoint.substring(0, checkpoint.lastIndexOf('/'));
    String run = store.runs() + "/" + job.id().split("\\.", -1)[0];
    String file = (folder + "/" + MetricsStore.FILE).substring(run.length() + 1);
    return new MetricsReader(new MetricsStore(store, run), job.id())
        .read(List.of(new Source(job, Map.of(), file)));
  }

  /** Reads a sweep, which has one of the jobs for each point. */
  public static Metrics ofSweep(RunStore store, String id, List<Point> points, List<Job> jobs) {
    List<Source> sources = new ArrayList<>();
    for (int point = 0; point < points.size(); point++) {
      String file = "points/" + point + "/" + MetricsStore.FILE;
      sources.add(new Source(jobs.get(point), points.get(point).values(), file));
    }
    return new MetricsReader(new MetricsStore(store, store.runs() + "/" + id), id).read(sources);
  }

  private Metrics read(List<Source> all) {
    all.forEach(source -> sources.put(source.file(), source));
    Map<String, Long> sizes = store.sizes(all.stream().map(Source::file).toList());
    checkSizes(sizes);
    store.read(sizes, this::parse);
    List<MetricsRow> rows = new ArrayList<>();
    for (Source source : all) {
      Reported its = reported.getOrDefault(source.file(), Reported.NOTHING);
      rows.add(new MetricsRow(source.job(), source.state(), source.parameters(), its));
    }
    return new JobMetrics(List.copyOf(all.get(0).parameters().keySet()), rows, Optional.empty());
  }

  private void parse(String file, Iterable<byte[]> pieces) {
    MetricsParser parser = new MetricsParser(this::countName);
    pieces.forEach(parser::accept);
    reported.put(file, parser.finish(source(file).state().isFinal()));
  }

  private void countName() {
    if (++names > MOST_NAMES) {
      throw refusal(
          id,
          "The jobs of %s have reported over %,d names in all, which is the most. Keep the step out of the names, or read one job at a time with job.metrics().",
          id,
          MOST_NAMES);
    }
  }

  private void checkSizes(Map<String, Long> sizes) {
    for (Map.Entry<String, Long> file : sizes.entrySet()) {
      if (file.getValue() > MOST_IN_A_FILE) {
        Job job = source(file.getKey()).job();
        throw refusal(
            job.id(),
            "%s has %,d bytes of metrics, and 64 MiB is the most. Report less often. Download %s to read it yourself, or move it away to read the rest.",
            MetricsRow.title(job),
            file.getValue(),
            store.path(file.getKey()));
      }
    }
    long total = sizes.values().stream().mapToLong(size -> size).sum();
    if (total > MOST_IN_ALL) {
      throw refusal(
          id,
          "The points of %s have %,d bytes of metrics, and 512 MiB is the most. Report less often, or read one job at a time with job.metrics().",
          id,
          total);
    }
  }

  private Source source(String file) {
    return Objects.requireNonNull(sources.get(file), file);
  }

  @SuppressWarnings("AnnotateFormatMethod") // Error Prone's annotations are no dependency.
  private static JobException refusal(String id, String format, Object... values) {
    return new JobException(id, String.format(Locale.ROOT, format, values), null);
  }
}
