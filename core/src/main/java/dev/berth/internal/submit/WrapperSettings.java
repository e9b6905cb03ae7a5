package dev.berth.internal.submit;

import dev.berth.internal.rundir.JobShape;
import dev.berth.internal.util.Deadline;
import dev.berth.spi.Scheduler;
import dev.berth.spi.Sh;
import dev.berth.spi.Submission;
import java.time.Duration;
import java.util.List;
import java.util.Optional;

/** Writes the end of a job script: the variables that the wrapper reads, and its start. */
final class WrapperSettings {
  private static final Duration TIME_TO_REQUEUE = Duration.ofSeconds(20);

  private WrapperSettings() {}

  static String script(
      Scheduler scheduler,
      String runFolder,
      JobShape shape,
      List<String> points,
      Optional<String> changeFolder) {
    boolean enforced = shape.resources().time().filter(scheduler::enforces).isPresent();
    String home = changeFolder.isPresent() ? "$berth_change" : "$berth_run";
    return variables(enforced, runFolder, shape, points, changeFolder)
        + (". \"" + home + "/wrapper.sh\"\n");
  }

  /** {@code enforced} tells whether the scheduler stops the job at its time limit. */
  static String variables(
      boolean enforced,
      String runFolder,
      JobShape shape,
      List<String> points,
      Optional<String> changeFolder) {
    StringBuilder body = new StringBuilder();
    body.append("export BERTH_GPUS=${berth_gpus:-" + shape.resources().gpus() + "}");
    body.append(" BERTH_NODES=${berth_nodes:-" + shape.resources().nodes() + "}");
    body.append(" BERTH_TASKS=${berth_tasks:-1}\n");
    // A job that is submitted from inside another inherits that one's value.
    body.append("unset BERTH_MEMORY_MB\n");
    body.append("[[ ${berth_memory-} != [1-9]* ]] || export BERTH_MEMORY_MB=$berth_memory\n");
    body.append("export BERTH_STEPS=${berth_steps-} BERTH_STEP_PROGRAM=${berth_step_program-}");
    body.append(shape.resume().isPresent() ? " BERTH_RESUMABLE=1\n" : "\n");
    body.append("berth_run=" + Sh.quote(runFolder) + "\n");
    if (!points.isEmpty()) {
      body.append("berth_points=(" + words(points) + ")\n");
    }
    shape.logPrefix().ifPresent(prefix -> body.append("berth_logs=" + Sh.quote(prefix) + "\n"));
    body.append(
        "berth_limit=" + shape.resources().time().map(WrapperSettings::seconds).orElse(0L) + "\n");
    int attempts = shape.resume().isPresent() ? shape.maxAttempts() : 1;
    body.append("berth_attempts=" + attempts + timers(enforced, shape) + "\n");
    changeFolder.ifPresent(folder -> body.append("berth_change=" + Sh.quote(folder) + "\n"));
    return body.toString();
  }

  /** Returns the settings, in seconds from the start, of the wrapper's own timers. */
  private static String timers(boolean enforced, JobShape shape) {
    Optional<Duration> limit = shape.resources().time();
    if (shape.resume().isEmpty()) {
      return " berth_grace=5"
          + (limit.isEmpty() || enforced ? "" : " berth_stop_after=" + seconds(limit.get()));
    }
    Submission.Resume resume = shape.resume().get();
    // The job must be back in the queue before the scheduler ends it for good.
    Duration margin = Deadline.shorter(TIME_TO_REQUEUE, resume.ahead().dividedBy(4));
    String timers =
        " berth_signal=%s berth_ahead=%s berth_grace=%s"
            .formatted(
                resume.signal(), seconds(resume.ahead()), seconds(resume.ahead().minus(margin)));
    if (limit.isEmpty()) {
      return timers;
    }
    Duration stop = enforced ? limit.get().minus(margin) : limit.get();
    return "%s berth_warn_after=%s berth_stop_after=%s"
        .formatted(timers, seconds(limit.get().minus(resume.ahead())), seconds(stop));
  }

  static long seconds(Duration time) {
    return Math.max(1, time.toSeconds());
  }

  /** Returns the folders as bash words, with a plain sequence as {@code {0..999}}. */
  static String words(List<String> points) {
    String first = points.get(0);
    for (int i = 0; i < points.size(); i++) {
      if (first.contains(".")
          || !points.get(i).equals(Integer.toString(Integer.parseInt(first) + i))) {
        return String.join(" ", points);
      }
    }
    return "{" + first + ".." + points.get(points.size() - 1) + "}";
  }
}
