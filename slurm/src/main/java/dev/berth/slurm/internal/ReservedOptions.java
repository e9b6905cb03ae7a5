package dev.berth.slurm.internal;

import static java.util.Map.entry;

import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;

/** Knows which of sbatch's options a user may not set, because Berth depends on them. */
final class ReservedOptions {
  private static final String LOGS = "Berth keeps the logs. Use JobSpec.logDirectory(...).";
  private static final String REQUEUE = "Use JobSpec.resumable(), or leave it off for one run.";
  private static final String REPLY = "Berth needs sbatch to queue the job and print its id.";

  private static final Map<String, String> RESERVED =
      new TreeMap<>(
          Map.ofEntries(
              entry("job-name", "Berth finds a job by its name. Use JobSpec.name(...)."),
              entry("output", LOGS),
              entry("error", LOGS),
              entry("open-mode", LOGS),
              entry("input", "Use Command.stdin(...)."),
              entry("chdir", "Use Command.directory(...)."),
              entry("array", "Use a sweep: Cluster.submit(SweepSpec)."),
              entry("wrap", "Give the command to submit(...) or run(...)."),
              entry("requeue", REQUEUE),
              entry("no-requeue", REQUEUE),
              entry("wait", "Use Job.await()."),
              entry("parsable", REPLY),
              entry("quiet", REPLY),
              entry("test-only", REPLY),
              entry("help", REPLY),
              entry("usage", REPLY),
              entry("version", REPLY)));

  private ReservedOptions() {}

  /** Returns why an option cannot be passed on, if it cannot. */
  static Optional<String> objection(String name) {
    if (!name.matches("[A-Za-z][\\w-]+")) {
      return Optional.of(
          "\""
              + name
              + "\" is not the name of an sbatch option. Give a long name such as"
              + " mail-type, and its value apart.");
    }
    // sbatch accepts any unambiguous prefix of an option's name.
    return RESERVED.entrySet().stream()
        .filter(reserved -> reserved.getKey().startsWith(name))
        .map(reserved -> "The Slurm option --" + name + " cannot be set. " + reserved.getValue())
        .findFirst();
  }
}
