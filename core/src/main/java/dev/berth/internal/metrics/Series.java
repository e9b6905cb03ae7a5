package dev.berth.internal.metrics;

import java.util.Arrays;
import java.util.NavigableMap;
import java.util.OptionalLong;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** What one job has reported under one name. It changes only while its file is parsed. */
final class Series {
  private static final String BARS = "▁▂▃▄▅▆▇█";

  private long[] steps = new long[1];
  private double[] values = new double[1];
  private int size;
  private int replaced;
  private @Nullable String text;

  void add(OptionalLong given, double value) {
    long step = given.orElse(size == 0 ? 0 : steps[size - 1] + 1);
    // A resumed attempt goes back to its checkpoint, and what was reported after that is void.
    while (size > 0 && steps[size - 1] >= step) {
      size--;
      replaced++;
    }
    if (size == steps.length) {
      resize(size * 2);
    }
    steps[size] = step;
    values[size++] = value;
    text = null;
  }

  void add(String value) {
    text = value;
  }

  void trim() {
    resize(size);
  }

  private void resize(int length) {
    steps = Arrays.copyOf(steps, length);
    values = Arrays.copyOf(values, length);
  }

  /** Returns a {@code Double} or a {@code String}. */
  Object last() {
    return text != null ? text : (Object) values[size - 1];
  }

  /** Returns how many values were dropped because a later one's step did not rise. */
  int replaced() {
    return replaced;
  }

  OptionalLong lastStep() {
    return size == 0 ? OptionalLong.empty() : OptionalLong.of(steps[size - 1]);
  }

  NavigableMap<Long, Double> toMap() {
    NavigableMap<Long, Double> map = new TreeMap<>();
    for (int i = 0; i < size; i++) {
      map.put(steps[i], values[i]);
    }
    return map;
  }

  /**
   * Returns a bar for the mean of each run of values, scaled from the lowest bar to the highest. A
   * run that holds NaN or an infinity is a "!". A lone value has no sparkline.
   */
  String sparkline(int widest) {
    int width = size < 2 ? 0 : Math.min(widest, size);
    double[] means = new double[width];
    Arrays.setAll(means, bar -> mean((long) size * bar / width, (long) size * (bar + 1) / width));
    var range = Arrays.stream(means).filter(Double::isFinite).summaryStatistics();
    StringBuilder line = new StringBuilder();
    for (double mean : means) {
      // Halving keeps the difference of two huge values finite.
      double share = (mean / 2 - range.getMin() / 2) / (range.getMax() / 2 - range.getMin() / 2);
      long bar = Math.round(share * (BARS.length() - 1));
      line.append(Double.isFinite(mean) ? BARS.charAt((int) bar) : '!');
    }
    return line.toString();
  }

  // A running mean is exact for equal values, so that a constant series is drawn flat.
  private double mean(long from, long to) {
    double mean = 0;
    for (long count = 1; count <= to - from; count++) {
      mean += values[(int) (from + count - 1)] / (double) count - mean / (double) count;
    }
    return mean;
  }
}
