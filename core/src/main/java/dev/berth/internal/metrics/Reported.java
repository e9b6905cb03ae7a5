package dev.berth.internal.metrics;

import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;

/**
 * What one file of metrics holds.
 *
 * @param badLines the first few of the lines that could not be read
 */
record Reported(Map<String, Series> series, int badLineCount, List<String> badLines) {
  static final Reported NOTHING = new Reported(Map.of(), 0, List.of());

  /** Returns a {@code Double} or a {@code String}. */
  Optional<Object> last(String name) {
    return Optional.ofNullable(series.get(name)).map(Series::last);
  }

  OptionalLong highestStep() {
    return series.values().stream().flatMapToLong(one -> one.lastStep().stream()).max();
  }
}
