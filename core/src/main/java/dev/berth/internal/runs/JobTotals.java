package dev.berth.internal.runs;

import static dev.berth.JobState.FAILED;
import static dev.berth.JobState.HELD;
import static dev.berth.JobState.PENDING;
import static dev.berth.JobState.RUNNING;
import static dev.berth.JobState.SUCCEEDED;
import static dev.berth.JobState.SUSPENDED;

import dev.berth.JobState;
import dev.berth.internal.job.JobTracker;
import dev.berth.internal.rundir.Markers.Exit;
import dev.berth.internal.rundir.Markers.Start;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.Collections;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.BinaryOperator;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** Sums up the jobs of a run. */
final class JobTotals {
  private JobTotals() {}

  static Map<JobState, Integer> counts(List<JobTracker> jobs) {
    Map<JobState, Integer> counts = new EnumMap<>(JobState.class);
    jobs.forEach(job -> counts.merge(job.state(), 1, Integer::sum));
    return Collections.unmodifiableMap(counts);
  }

  /** Returns the one state of jobs in these states. With no jobs, nothing is known to have run. */
  static JobState state(Set<JobState> states) {
    Optional<JobState> live =
        Stream.of(RUNNING, SUSPENDED, PENDING, HELD).filter(states::contains).findFirst();
    if (live.isPresent() || states.isEmpty()) {
      return live.orElse(PENDING);
    }
    List<JobState> failures = states.stream().filter(state -> state != SUCCEEDED).toList();
    return failures.isEmpty() ? SUCCEEDED : failures.size() == 1 ? failures.get(0) : FAILED;
  }

  /**
   * Returns for how long any attempt ran. One with no recorded end counts only while it is known to
   * run, since a job's end may be learnt weeks after it.
   */
  static Optional<Duration> elapsed(List<JobTracker> jobs, Predicate<JobTracker> isConfirmed) {
    Instant now = Instant.now().truncatedTo(ChronoUnit.SECONDS);
    BinaryOperator<Instant> later = BinaryOperator.maxBy(Instant::compareTo);
    SortedMap<Instant, Instant> ends = new TreeMap<>();
    for (JobTracker job : jobs) {
      List<Start> attempts = job.markers().attempts();
      boolean runs = (job.state() == RUNNING || job.state() == SUSPENDED) && isConfirmed.test(job);
      for (int i = 0; i < attempts.size(); i++) {
        Start start = attempts.get(i);
        Optional<Instant> goesOn =
            runs && i == attempts.size() - 1 ? Optional.of(now) : Optional.empty();
        Optional<Instant> end = start.exit().map(Exit::at).or(() -> goesOn);
        end.ifPresent(at -> ends.merge(start.at(), at, later));
      }
    }
    Duration total = Duration.ZERO;
    Instant counted = Instant.EPOCH;
    for (Map.Entry<Instant, Instant> span : ends.entrySet()) {
      Instant from = later.apply(counted, span.getKey());
      counted = later.apply(from, span.getValue());
      total = total.plus(Duration.between(from, counted));
    }
    return ends.isEmpty() ? Optional.empty() : Optional.of(total);
  }
}
