package dev.berth.internal.metrics;

import dev.berth.Job;
import dev.berth.JobState;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalDouble;

/**
 * One job's metrics.
 *
 * @param state the job's state just before its file was read
 */
record MetricsRow(Job job, JobState state, Map<String, String> parameters, Reported reported) {
  OptionalDouble lastNumber(String name) {
    return reported.last(name).orElse("") instanceof Double number
        ? OptionalDouble.of(number)
        : OptionalDouble.empty();
  }

  /** Returns a {@code Double} or a {@code String}. */
  Optional<Object> parameter(String name) {
    return Optional.ofNullable(parameters.get(name)).map(Cells::parameter);
  }

  /** Returns the highest step as a {@code Double}, which holds any step exactly. */
  Optional<Object> step() {
    return reported.highestStep().stream().<Object>mapToObj(step -> (double) step).findAny();
  }

  List<String> badLines() {
    return reported.badLines().stream().map(line -> title(job) + ", " + line).toList();
  }

  static String title(Job job) {
    return "Job \"" + job.name() + "\" (" + job.id() + ")";
  }
}
