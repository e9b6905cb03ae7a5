package dev.berth.internal.job;

import dev.berth.internal.output.FileChunk;
import dev.berth.internal.output.FileChunk.Range;
import dev.berth.internal.output.LogSource;
import dev.berth.internal.rundir.Markers.Exit;
import dev.berth.internal.rundir.RunSpec.Kind;
import dev.berth.internal.rundir.RunStore.FileRange;
import dev.berth.internal.util.Deadline;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** A job's two log files. */
record JobLogs(JobMonitor monitor, JobTracker job, Runnable whileWaiting) implements LogSource {
  private static final Duration LATE_FILE_NAP = Duration.ofMillis(250);
  private static final Duration CLOCK_SKEW = Duration.ofMinutes(5);

  @Override
  public Fetch fetch(Range stdout, Range stderr, boolean wait) {
    JobFacts facts = job.facts();
    boolean over = job.state().isFinal();
    List<FileChunk> chunks =
        monitor
            .engine()
            .store()
            .read(
                List.of(
                    new FileRange(facts.stdout(), stdout), new FileRange(facts.stderr(), stderr)));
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
      awaitChange(over, sizes);
    }
    return new Fetch(out, err, ended);
  }

  private static boolean isCaughtUp(Range asked, FileChunk got) {
    return asked.limit() == 0 || got.end() >= got.size();
  }

  /** A scheduler may empty the log of a user's own script when it starts the job again. */
  private FileChunk rewoundIfEmptied(FileChunk chunk, boolean following) {
    return following && job.facts().kind() == Kind.SCRIPT && chunk.size() < chunk.from()
        ? new FileChunk(chunk.size(), 0, new byte[0])
        : chunk;
  }

  /** Tells whether the logs are shorter than the job said they were, and may still catch up. */
  private boolean isLate(FileChunk out, FileChunk err) {
    Optional<Exit> exit = job.markers().lastExit();
    Duration grace = monitor.engine().fileGrace();
    return exit.isPresent()
        && (out.size() < exit.get().stdoutSize() || err.size() < exit.get().stderrSize())
        && job.sinceEnded().compareTo(grace) < 0
        && exit.get().at().plus(grace).plus(CLOCK_SKEW).isAfter(Instant.now());
  }

  private void awaitChange(boolean over, Map<String, Long> sizes) {
    if (over) {
      monitor.engine().clock().sleep(LATE_FILE_NAP);
      return;
    }
    LogSizeWatcher.Watch watch = new LogSizeWatcher.Watch(job, sizes);
    monitor.tailer().add(watch);
    try {
      monitor.await(
          job.changes(),
          () -> watch.changed() || job.state().isFinal(),
          whileWaiting,
          Deadline.FOREVER,
          () -> "");
    } finally {
      monitor.tailer().remove(watch);
    }
  }

  /** Reads the start of both logs once the job has ended and they are all there. */
  Fetch settled() {
    Range first = new Range(0, FileChunk.MOST / 4);
    Fetch fetch = fetch(first, first, false);
    while (!fetch.ended()) {
      monitor.engine().clock().sleep(LATE_FILE_NAP);
      fetch = fetch(first, first, false);
    }
    return fetch;
  }
}
