package dev.berth.internal.job;

import dev.berth.internal.cluster.ClusterContext;
import dev.berth.internal.output.FileChunk;
import dev.berth.internal.output.FileChunk.Range;
import dev.berth.internal.output.LogSource;
import dev.berth.internal.rundir.Markers.Exit;
import dev.berth.internal.rundir.RunStore.FileRange;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** A job's two log files. */
record JobLogs(
    ClusterContext cluster, LogSizeWatcher watcher, JobTracker job, Runnable throwIfStuck)
    implements LogSource {
  private static final Duration LATE_FILE_PAUSE = Duration.ofMillis(250);
  private static final Duration CLOCK_SKEW = Duration.ofMinutes(5);

  @Override
  public Fetch fetch(Range stdout, Range stderr, boolean wait) {
    JobFacts facts = job.facts();
    boolean over = job.hasEnded();
    List<FileRange> ranges =
        List.of(new FileRange(facts.stdout(), stdout), new FileRange(facts.stderr(), stderr));
    List<FileChunk> chunks = cluster.store().read(ranges);
    FileChunk out = rewoundIfEmptied(chunks.get(0), wait);
    FileChunk err = rewoundIfEmptied(chunks.get(1), wait);
    boolean ended = over && !isLate(out, err);
    boolean caughtUp = isCaughtUp(stdout, out) && isCaughtUp(stderr, err);
    if (wait && !ended && caughtUp && out.bytes().length + err.bytes().length == 0) {
      Map<String, Long> sizes = new HashMap<>();
      if (stdout.limit() > 0) {
        sizes.put(facts.stdout(), out.size());
      }
      if (stderr.limit() > 0) {
        sizes.put(facts.stderr(), err.size());
      }
      if (over) {
        cluster.clock().sleep(LATE_FILE_PAUSE);
      } else {
        watcher.awaitChange(job, sizes, throwIfStuck);
      }
    }
    return new Fetch(out, err, ended);
  }

  private static boolean isCaughtUp(Range asked, FileChunk got) {
    return asked.limit() == 0 || got.end() >= got.size();
  }

  /** A scheduler may empty the log of a user's own script when it starts the job again. */
  private FileChunk rewoundIfEmptied(FileChunk chunk, boolean following) {
    return following && !job.facts().hasWrapper() && chunk.size() < chunk.from()
        ? new FileChunk(chunk.size(), 0, new byte[0])
        : chunk;
  }

  /** Tells whether the logs are shorter than the job said they were, and may still catch up. */
  private boolean isLate(FileChunk out, FileChunk err) {
    Optional<Exit> exit = job.markers().lastExit();
    Duration grace = cluster.fileGrace();
    return exit.isPresent()
        && (out.size() < exit.get().stdoutSize() || err.size() < exit.get().stderrSize())
        && job.sinceEnded().compareTo(grace) < 0
        && exit.get().at().plus(grace).plus(CLOCK_SKEW).isAfter(Instant.now());
  }

  /** Reads the start of both logs once the job has ended and they are all there. */
  Fetch settled() {
    Range first = new Range(0, FileChunk.MOST / 4);
    Fetch fetch = fetch(first, first, false);
    while (!fetch.ended()) {
      cluster.clock().sleep(LATE_FILE_PAUSE);
      fetch = fetch(first, first, false);
    }
    return fetch;
  }
}
