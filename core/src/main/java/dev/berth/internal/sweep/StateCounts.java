package dev.berth.internal.sweep;

import dev.berth.JobState;
import dev.berth.internal.job.JobTracker;
import dev.berth.internal.util.Signal;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/**
 * The state of each point's latest job, kept up to date change by change. Its monitor announces
 * each. Trackers call in with their own lock held, so it never calls a tracker.
 */
final class StateCounts {
  /** A job that has ended. */
  record Ended(PointTry slot, JobTracker job) {}

  private final JobState[] states;
  private final int[] retries;
  private final Signal changes = new Signal();
  private final Map<JobState, Integer> counts = new EnumMap<>(JobState.class);
  private final List<Ended> ended = new ArrayList<>();

  StateCounts(int points) {
    states = new JobState[points];
    retries = new int[points];
    Arrays.fill(states, JobState.PENDING);
    counts.put(JobState.PENDING, points);
  }

  /** Takes a job's state, and tells whether that is news. */
  synchronized boolean note(PointTry slot, JobTracker job, JobState state) {
    int point = slot.point();
    if (slot.retry() < retries[point]
        || (slot.retry() == retries[point] && state == states[point])) {
      return false;
    }
    counts.computeIfPresent(states[point], (old, count) -> count == 1 ? null : count - 1);
    counts.merge(state, 1, Integer::sum);
    states[point] = state;
    retries[point] = slot.retry();
    if (state.isFinal()) {
      ended.add(new Ended(slot, job));
    }
    changes.fire();
    return true;
  }

  Signal changes() {
    return changes;
  }

  synchronized Map<JobState, Integer> counts() {
    return Collections.unmodifiableMap(new EnumMap<>(counts));
  }

  synchronized int unfinished() {
    return counts.entrySet().stream()
        .filter(count -> !count.getKey().isFinal())
        .mapToInt(Map.Entry::getValue)
        .sum();
  }

  synchronized int endings() {
    return ended.size();
  }

  /** Returns the endings from this position on, in the order they came. */
  synchronized List<Ended> endedSince(int position) {
    return List.copyOf(ended.subList(position, ended.size()));
  }

  synchronized boolean isLatest(PointTry slot) {
    return retries[slot.point()] == slot.retry();
  }

  /** Returns the counts in words, such as {@code 3 RUNNING, 1 FAILED}. */
  @Override
  public String toString() {
    return counts().entrySet().stream()
        .map(count -> count.getValue() + " " + count.getKey())
        .collect(Collectors.joining(", "));
  }
}
