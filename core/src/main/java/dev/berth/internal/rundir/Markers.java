package dev.berth.internal.rundir;

import dev.berth.JobState;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.TreeMap;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/**
 * What the files in a job's folder say. A marker that is half written counts as absent.
 *
 * @param done the last exit, which the wrapper writes once the job will not run again
 * @param result a client's record of a final state that it learnt from the scheduler
 * @param cancelledBy who cancelled the job through Berth
 * @param holder an allocation's folder on its node
 * @param note why an allocation's holder left, or which rank of the command failed
 * @param flaggedAsLost whether the last attempt lost output, and wrote no exit that says so
 */
public record Markers(
    List<Start> attempts,
    Optional<Exit> done,
    Optional<Ending> result,
    Optional<String> cancelledBy,
    Optional<String> holder,
    Optional<String> note,
    boolean flaggedAsLost) {
  private static final Pattern START =
      Pattern.compile("(\\d{1,12}) (\\S+) (\\d{1,18}) (\\d{1,18}) (.*)\n");
  private static final Pattern ATTEMPT = Pattern.compile("attempt-([1-9]\\d{0,5})(\\.exit)?");

  public static final Markers NONE = parse(Map.of());

  /** An attempt that began, and how it ended if the wrapper lived to say. */
  public record Start(
      Instant at,
      String schedulerId,
      long stdoutOffset,
      long stderrOffset,
      String node,
      Optional<Exit> exit) {}

  /** How the command ended: by itself, or because it was stopped from outside. */
  public enum Outcome {
    SUCCEEDED,
    FAILED,
    STOPPED
  }

  /** What the wrapper saw disturb the command, or what kept it from starting. */
  public enum Cause {
    NONE,
    /** The kernel killed a process of the job. */
    MEMORY,
    /** The wrapper's own timer. */
    LIMIT,
    /** The scheduler sent the warning signal. */
    WARNED,
    /** Somebody sent TERM. */
    TERMINATED,
    /** The job has a {@code cancelled} marker. */
    CANCELLED,
    /** The job was started once more than it has attempts. */
    RESTARTED,
    /** The logs cannot be written. */
    LOGS
  }

  /**
   * How the wrapper saw an attempt end.
   *
   * @param code empty if the command did not run, or has not exited yet
   * @param unhandled whether the command was to be warned, and no process of it handled the signal
   * @param outputLost whether some of the attempt's output could not be stored
   * @param leftOpen whether a process still held the command's streams some seconds after its exit
   */
  public record Exit(
      Outcome outcome,
      Instant at,
      OptionalInt code,
      Cause cause,
      long stdoutSize,
      long stderrSize,
      Duration cpuTime,
      boolean unhandled,
      boolean outputLost,
      boolean leftOpen) {
    private static final Pattern LINE =
        Pattern.compile(
            "(%s) (\\d{1,12}) (-|\\d{1,3}) ((?i:%s))(?: (\\d{1,18}) (\\d{1,18}))? *\n"
                .formatted(anyOf(Outcome.values()), anyOf(Cause.values())));
    // Bash's `times` writes the locale's decimal sign.
    private static final Pattern TIME = Pattern.compile("(\\d{1,9})m(\\d\\d?)\\D(\\d{3})s");

    public boolean stopped() {
      return outcome == Outcome.STOPPED;
    }

    static Optional<Exit> parse(String text) {
      Matcher line = LINE.matcher(text);
      if (!line.lookingAt()) {
        return Optional.empty();
      }
      Duration cpu = Duration.ZERO;
      for (Matcher time = TIME.matcher(text); time.find(); ) {
        cpu =
            cpu.plusMinutes(number(time, 1))
                .plusSeconds(number(time, 2))
                .plusMillis(number(time, 3));
      }
      return Optional.of(
          new Exit(
              Outcome.valueOf(line.group(1)),
              Instant.ofEpochSecond(number(line, 2)),
              exitCode(line.group(3)),
              Cause.valueOf(line.group(4).toUpperCase(Locale.ROOT)),
              number(line, 5),
              number(line, 6),
              cpu,
              text.contains("\nunhandled\n"),
              text.contains("\nlost\n"),
              text.contains("\nopen\n")));
    }
  }

  /**
   * A final state.
   *
   * @param causes what ended each attempt
   */
  public record Ending(
      JobState state, OptionalInt exitCode, Instant at, List<JobState> causes, String reason) {
    private static final Pattern TEXT =
        Pattern.compile("(\\w+) (\\d{1,12}) (-|\\d{1,3}) ([\\w,]*)\n(.*)\n", Pattern.DOTALL);

    /** Returns the ending of a job whose command never ran. */
    public static Ending beforeStart(JobState state, String reason) {
      return new Ending(state, OptionalInt.empty(), Instant.now(), List.of(), reason);
    }

    /** Both the {@code spi} and the stored format give a canceller as "by SOMEBODY". */
    public boolean namesWhoCancelled() {
      return reason.startsWith("by ");
    }

    /** Returns the same ending with another state and reason. */
    public Ending with(JobState newState, String newReason) {
      return new Ending(newState, exitCode, at, causes, newReason);
    }

    /** Returns the text of a {@code result} marker, less the last line end. */
    public String text() {
      return String.join(
              " ",
              state.name(),
              Long.toString(at.getEpochSecond()),
              exitCode.isPresent() ? Integer.toString(exitCode.getAsInt() & 0xff) : "-",
              causes.stream().map(JobState::name).collect(Collectors.joining(",")))
          + "\n"
          + reason.replace('\0', ' ');
    }

    static Optional<Ending> parse(String text) {
      Matcher parts = TEXT.matcher(text);
      if (!parts.matches()) {
        return Optional.empty();
      }
      try {
        return Optional.of(
            new Ending(
                JobState.valueOf(parts.group(1)),
                Markers.exitCode(parts.group(3)),
                Instant.ofEpochSecond(number(parts, 2)),
                Arrays.stream(parts.group(4).split(","))
                    .filter(name -> !name.isEmpty())
                    .map(JobState::valueOf)
                    .toList(),
                parts.group(5)));
      } catch (IllegalArgumentException notAState) {
        return Optional.empty();
      }
    }
  }

  /** Reads the text of each marker, by its file's name. */
  public static Markers parse(Map<String, String> files) {
    Optional<Exit> done = Exit.parse(files.getOrDefault("done", ""));
    List<Start> attempts = new ArrayList<>();
    NavigableMap<Integer, MatchResult> starts = starts(files);
    for (int number = 1; starts.ceilingKey(number) != null; number++) {
      // A crash can leave a marker empty and a purge can take it, which must not hide later ones.
      MatchResult start = starts.ceilingEntry(number).getValue();
      // The exit of an attempt that ends the job is in "done".
      boolean last = !files.containsKey("attempt-" + (number + 1));
      String own = files.getOrDefault("attempt-" + number + ".exit", "");
      attempts.add(
          new Start(
              Instant.ofEpochSecond(number(start, 1)),
              start.group(2),
              number(start, 3),
              number(start, 4),
              start.group(5),
              done.filter(exit -> last && exit.code().isPresent()).or(() -> Exit.parse(own))));
    }
    return new Markers(
        List.copyOf(attempts),
        // A command that ran has a start, so without one the folder is not all visible yet.
        done.filter(exit -> exit.code().isEmpty() || !attempts.isEmpty()),
        Ending.parse(files.getOrDefault("result", "")).filter(ending -> ending.state().isFinal()),
        line(files, "cancelled"),
        line(files, "holder"),
        line(files, "note"),
        // The wrapper drafts its exit in this file, so the word may be on a later line.
        files.getOrDefault(".output", "").lines().anyMatch("lost"::equals));
  }

  private static NavigableMap<Integer, MatchResult> starts(Map<String, String> files) {
    NavigableMap<Integer, MatchResult> starts = new TreeMap<>();
    files.forEach(
        (name, text) -> {
          Matcher attempt = ATTEMPT.matcher(name);
          Matcher start = START.matcher(text);
          if (attempt.matches() && attempt.group(2) == null && start.lookingAt()) {
            starts.put((int) number(attempt, 1), start);
          }
        });
    return starts;
  }

  /** Tells whether logs of these sizes lack something that the command printed. */
  public boolean outputIsMissing(long stdoutSize, long stderrSize) {
    List<Exit> exits = attempts.stream().flatMap(start -> start.exit.stream()).toList();
    return isShort(stdoutSize, exits.stream().map(Exit::stdoutSize).toList())
        || isShort(stderrSize, exits.stream().map(Exit::stderrSize).toList())
        || outputWasLost();
  }

  /** Tells whether the wrapper could not store some of what the command printed. */
  public boolean outputWasLost() {
    return flaggedAsLost
        || attempts.stream().flatMap(start -> start.exit.stream()).anyMatch(Exit::outputLost);
  }

  private static boolean isShort(long size, List<Long> earlierSizes) {
    return earlierSizes.stream().anyMatch(earlier -> earlier > size);
  }

  public Optional<Start> lastAttempt() {
    return attempts.isEmpty() ? Optional.empty() : Optional.of(attempts.get(attempts.size() - 1));
  }

  public Optional<Exit> lastExit() {
    return lastAttempt().flatMap(Start::exit);
  }

  /** Tells whether the marker of this name is among these. */
  public boolean has(String name) {
    Matcher attempt = ATTEMPT.matcher(name);
    if (attempt.matches()) {
      int number = (int) number(attempt, 1);
      return attempts.size() >= number
          && (attempt.group(2) == null || attempts.get(number - 1).exit().isPresent());
    }
    return switch (name) {
      case "done" -> done.isPresent();
      case "result" -> result.isPresent();
      case "cancelled" -> cancelledBy.isPresent();
      case "holder" -> holder.isPresent();
      default -> true;
    };
  }

  private static Optional<String> line(Map<String, String> files, String name) {
    String text = files.getOrDefault(name, "");
    return text.endsWith("\n")
        ? Optional.of(text.substring(0, text.length() - 1))
        : Optional.empty();
  }

  private static String anyOf(Enum<?>[] words) {
    return Arrays.stream(words).map(Enum::name).collect(Collectors.joining("|"));
  }

  private static long number(MatchResult matcher, int group) {
    return matcher.group(group) == null ? 0 : Long.parseLong(matcher.group(group));
  }

  private static OptionalInt exitCode(String text) {
    return text.equals("-") ? OptionalInt.empty() : OptionalInt.of(Integer.parseInt(text));
  }
}
