package dev.berth.slurm.internal;

import dev.berth.spi.JobRef;
import dev.berth.spi.JobStatus;
import dev.berth.spi.Script;
import dev.berth.spi.Shell;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Reads why Slurm stopped a job from the job's log, at a site without accounting. */
final class LoggedEndings {
  private static final Pattern STOPPED =
      Pattern.compile("\\*\\*\\* JOB (\\d+) ON (\\S+) (?:CANCELLED|FAILED) .*\\*\\*\\*");
  private static final Pattern OUT_OF_MEMORY = Pattern.compile("Detected \\d+ oom.kill event");

  private LoggedEndings() {}

  /** Returns the ending of each job whose last start Slurm stopped. */
  static List<JobStatus> read(Shell shell, List<JobRef> all) {
    List<JobRef> jobs = all.stream().filter(job -> job.schedulerId().isPresent()).toList();
    if (jobs.isEmpty()) {
      return List.of();
    }
    Script script = SlurmScripts.LOGS.with(jobs.stream().map(LoggedEndings::path).toList());
    Map<Integer, List<String>> lines = new TreeMap<>();
    for (ToolOutput.Row row :
        new ToolOutput(shell.run(script).orThrow("Cannot read Slurm's logs")).rows("logs", 2)) {
      int position = SlurmValues.number(row.get(0), jobs.size());
      if (position < jobs.size()) {
        lines.computeIfAbsent(position, none -> new ArrayList<>()).add(row.get(1));
      }
    }
    return lines.entrySet().stream()
        .flatMap(log -> ending(jobs.get(log.getKey()), log.getValue()).stream())
        .toList();
  }

  private static String path(JobRef job) {
    boolean single = SlurmScheduler.idOf(job).tasks().isEmpty();
    return job.submissionDirectory()
        + (single ? "/scheduler.log" : "/scheduler-" + job.index() + ".log");
  }

  private static Optional<JobStatus> ending(JobRef job, List<String> lines) {
    JobId id = SlurmScheduler.idOf(job);
    Optional<JobStatus> ending = Optional.empty();
    for (String line : lines) {
      Matcher stopped = STOPPED.matcher(line);
      if (line.startsWith("Berth: start ")) {
        ending = Optional.empty();
      } else if (OUT_OF_MEMORY.matcher(line).find() && ending.isEmpty()) {
        ending = Optional.of(SlurmStates.ended(job.jobName(), id, "OUT_OF_MEMORY", "0:0", "", ""));
      } else if (stopped.find() && (!id.tasks().isEmpty() || stopped.group(1).equals(id.job()))) {
        // A duplicate submission shares the log, so compare ids. An array task has its own log.
        ending =
            state(stopped.group().toUpperCase(Locale.ROOT))
                .map(
                    state ->
                        SlurmStates.ended(
                            job.jobName(),
                            id,
                            state,
                            "0:0",
                            stopped.group(2),
                            state.equals("CANCELLED")
                                ? "Slurm keeps no record of who did it"
                                : ""));
      }
    }
    return ending;
  }

  private static Optional<String> state(String message) {
    if (message.contains("DUE TO TIME LIMIT")) {
      return Optional.of("TIMEOUT");
    }
    if (message.contains("DUE TO PREEMPTION")) {
      return Optional.of("PREEMPTED");
    }
    if (message.contains("DUE TO NODE FAILURE")) {
      return Optional.of("NODE_FAIL");
    }
    // A job that was requeued, never started again and has left the queue was cancelled too.
    return message.contains(" CANCELLED AT ") ? Optional.of("CANCELLED") : Optional.empty();
  }
}
