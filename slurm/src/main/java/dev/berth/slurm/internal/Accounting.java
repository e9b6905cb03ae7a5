package dev.berth.slurm.internal;

import dev.berth.JobState;
import dev.berth.spi.Consumption;
import dev.berth.spi.JobRef;
import dev.berth.spi.JobStatus;
import dev.berth.spi.Reply;
import dev.berth.spi.Shell;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.OptionalLong;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Asks Slurm's accounting how jobs ended and what they used. */
final class Accounting {
  /** Widens sacct's --starttime, in case the client's clock was changed after the submit. */
  private static final Duration MARGIN = Duration.ofDays(1);

  private Accounting() {}

  static List<JobStatus> history(Shell shell, List<JobRef> jobs) {
    if (jobs.isEmpty()) {
      return List.of();
    }
    List<String> arguments =
        new ArrayList<>(List.of("--format=JobID,State,ExitCode,NodeList,JobName"));
    if (jobs.stream().allMatch(job -> job.schedulerId().isPresent())) {
      arguments.add("--jobs=" + joined(jobs.stream().map(job -> SlurmScheduler.idOf(job).job())));
    } else {
      // A search by name starts at midnight unless it is told otherwise.
      Instant first =
          jobs.stream().map(JobRef::created).min(Comparator.naturalOrder()).orElseThrow();
      arguments.add("--name=" + joined(jobs.stream().map(JobRef::jobName)));
      arguments.add(
          "--starttime=now-"
              + Duration.between(first, Instant.now()).abs().plus(MARGIN).toMinutes()
              + "minutes");
    }
    Reply reply = SlurmTools.on(shell, jobs).run("list_records", arguments);
    if (!reply.ok()
        && reply.stderr().matches("(?s).*(storage is disabled|sacct: command not found).*")) {
      return LoggedEndings.read(shell, jobs);
    }
    return attempts(new ToolOutput(reply.orThrow("sacct failed")), jobs);
  }

  static List<JobStatus> attempts(ToolOutput listing, List<JobRef> jobs) {
    Map<String, String> users = new HashMap<>();
    listing.rows("users", 2).forEach(row -> users.put(row.get(0), row.get(1)));
    // Slurm reuses job ids, so a record counts only if the job name matches too.
    Set<String> wanted = new HashSet<>();
    jobs.forEach(job -> wanted.add(job.jobName() + " " + job.schedulerId().orElse("")));
    List<JobStatus> attempts = new ArrayList<>();
    for (ToolOutput.Row row : listing.rows("records", 5)) {
      if (!JobId.isValid(row.get(0))) {
        continue;
      }
      for (JobId id : JobId.parse(row.get(0)).on(row.cluster()).each()) {
        JobStatus attempt = attempt(row, id, users);
        String name = attempt.jobName() + " ";
        if (wanted.contains(name + id)
            || wanted.contains(name + id.whole())
            || (wanted.contains(name) && !SlurmScheduler.looksRefused(attempt))) {
          attempts.add(attempt);
        }
      }
    }
    return withMemoryOfSteps(listing, attempts);
  }

  /** Turns FAILED into OUT_OF_MEMORY if a step ran out. sacct lists the last attempt's steps. */
  private static List<JobStatus> withMemoryOfSteps(ToolOutput listing, List<JobStatus> attempts) {
    Map<String, String> steps = new HashMap<>();
    for (ToolOutput.Row row : listing.rows("steps", 2)) {
      String job = row.get(0).split("\\.", 2)[0];
      if (JobId.isValid(job)) {
        steps.putIfAbsent(JobId.parse(job).on(row.cluster()).toString(), row.get(0));
      }
    }
    for (int at = attempts.size() - 1; at >= 0; at--) {
      JobStatus last = attempts.get(at);
      String step = steps.remove(last.schedulerId());
      if (step != null && last.state() == JobState.FAILED) {
        attempts.set(
            at,
            new JobStatus(
                last.jobName(),
                last.index(),
                last.schedulerId(),
                JobState.OUT_OF_MEMORY,
                "Slurm stopped a process of step " + step + " for using more memory than it had",
                last.node(),
                last.exitCode(),
                false));
      }
    }
    return attempts;
  }

  static Consumption consumption(ToolOutput listing, String jobName) {
    List<ToolOutput.Row> recorded = listing.rows("recorded", 5);
    Optional<ToolOutput.Row> whole =
        recorded.stream().filter(row -> row.get(4).equals(jobName)).findFirst();
    Optional<Duration> elapsed =
        listing.rows("queued", 3).stream()
            .findFirst()
            .flatMap(row -> SlurmValues.time(row.get(2)))
            .or(() -> whole.flatMap(row -> SlurmValues.time(row.get(1))));

    // Accounting has the steps that have ended, and sstat those that run.
    List<Duration> cpu = new ArrayList<>();
    List<String> peaks = new ArrayList<>();
    if (whole.isPresent()) {
      SlurmValues.time(whole.get().get(2)).filter(time -> !time.isZero()).ifPresent(cpu::add);
      recorded.forEach(row -> peaks.add(row.get(3)));
    }
    for (ToolOutput.Row step : listing.rows("running", 3)) {
      // A step that has not been sampled shows a time of millions of years, which does not parse.
      SlurmValues.time(step.get(0))
          .ifPresent(time -> cpu.add(time.multipliedBy(SlurmValues.number(step.get(1), 1))));
      peaks.add(step.get(2));
    }
    OptionalLong peak =
        peaks.stream()
            .flatMapToLong(size -> SlurmValues.bytes(size, 1).stream())
            .filter(bytes -> bytes > 0)
            .max();
    return new Consumption(elapsed, cpu.stream().reduce(Duration::plus), peak);
  }

  private static JobStatus attempt(ToolOutput.Row row, JobId id, Map<String, String> users) {
    String[] words = row.get(1).split(" ", -1);
    String state = words[0];
    String name = row.get(4);
    String node = SlurmValues.hosts(row.get(3)).stream().findFirst().orElse("");
    if (SlurmStates.of(state, "").isFinal()) {
      String detail = words.length == 3 ? canceller(words[2], users) : "";
      return SlurmStates.ended(name, id, state, row.get(2), node, detail);
    }
    boolean requeued = state.equals("REQUEUED");
    return new JobStatus(
        name,
        id.index(),
        id.toString(),
        requeued ? JobState.PREEMPTED : SlurmStates.of(state, ""),
        requeued ? "it was stopped and put back in the queue" : "",
        node,
        OptionalInt.empty(),
        false);
  }

  private static String canceller(String uid, Map<String, String> users) {
    String user = users.getOrDefault(uid, "");
    if (uid.equals("0")) {
      return "by root, which is Slurm itself or an administrator";
    }
    return "by " + (user.isEmpty() ? "the user with id " + uid : user);
  }

  private static String joined(Stream<String> items) {
    return items.distinct().collect(Collectors.joining(","));
  }
}
