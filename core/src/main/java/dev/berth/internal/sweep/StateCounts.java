package dev.berth.internal.sweep;

import dev.berth.JobState;
import dev.berth.internal.util.Signal;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/**
 * The state of each point's latest job, kept up to date change by change. Trackers call in with
 * their own lock held, so this never waits for a tracker's.
 */
final class StateCounts {
  private final JobState[] states;
  private final int[] retries;
  private final Signal changes = new Signal();
  private final Map<JobState, Integer> counts = new EnumMap<>(JobState.class);
  private final List<PointTry> ended = new ArrayList<>();
  private Runnable onChange = () -> {};
  private volatile boolean reportsRetries;

  StateCounts(int points) {
    states = new JobState[points];
    retries = new int[points];
    Arrays.fill(states, JobState.PENDING);
    counts.put(JobState.PENDING, points);
  }

  synchronized void onChange(Runnable listener) {
    onChange = listener;
  }

  /** Has the cluster's listeners hear of the retries that are added from now on. */
  void reportRetries() {
    reportsRetries = true;
  }

  void note(PointTry entry) {
    if (reportsRetries && isNewRetry(entry)) {
      entry.job().reportAsNew();
    }
    count(entry);
  }

  private synchronized boolean isNewRetry(PointTry entry) {
    return entry.retry() > retries[entry.point()];
  }

  private synchronized void count(PointTry entry) {
    JobState state = entry.job().state();
    int point = entry.point();
    if (entry.retry() < retries[point]
        || (entry.retry() == retries[point] && state == states[point])) {
      return;
    }
    counts.computeIfPresent(states[point], (old, count) -> count == 1 ? null : count - 1);
    counts.merge(state, 1, Integer::sum);
    states[point] = state;
    retries[point] = entry.retry();
    if (state.isFinal()) {
      ended.add(entry);
    }
    changes.fire();
    onChange.run();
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
  synchronized List<PointTry> endedSince(int position) {
    return List.copyOf(ended.subList(position, ended.size()));
  }

  synchronized boolean isLatest(PointTry entry) {
    return retries[entry.point()] == entry.retry();
  }

  /** Returns the counts in words, such as {@code 3 RUNNING, 1 FAILED}. */
  @Override
  public String toString() {
    return counts().entrySet().stream()
        .map(count -> count.getValue() + " " + count.getKey())
        .collect(Collectors.joining(", "));
  }
}
