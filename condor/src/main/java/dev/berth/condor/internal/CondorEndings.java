package dev.berth.condor.internal;

import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toSet;

import dev.berth.JobState;
import java.util.List;
import java.util.OptionalInt;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** What HTCondor's holds, removals and exits mean. The queue and the event log share it. */
final class CondorEndings {
  static final String OVER_TIME = "stopped by HTCondor, well past its time limit";
  static final String NOT_RESUMABLE = "evicted from its machine, and not resumable";
  static final String CANCELLED_UNMADE = "cancelled before it entered the queue";

  private static final String AFTER_HOLD = "removed after a hold with code ";
  private static final Pattern REMOVED_AFTER_HOLD =
      Pattern.compile(AFTER_HOLD + "(\\d{1,4}): (.*)", Pattern.DOTALL);
  private static final Set<Integer> BY_USER = Set.of(1, 15);
  private static final int SPOOLING = 16;

  // The job could not start its program, open its output or input, or enter its folder.
  private static final Set<Integer> FILE_HOLDS = Set.of(6, 7, 8, 14);
  private static final String SHARE_FILES = "; check that the path is on a shared file system";
  // Sites enforce their limits with policies, whose holds differ only in HoldReason.
  private static final List<Integer> POLICY_OR_RESOURCES = List.of(3, 21, 26, 34);
  private static final List<Integer> DURATION = List.of(46, 47);
  private static final String MEMORY_WORDS = "memory|ResidentSetSize";
  private static final String TIME_WORDS = "(wall|run|execute|execution|clock).?time|time.?limit";
  private static final Pattern MEMORY = Pattern.compile(MEMORY_WORDS, Pattern.CASE_INSENSITIVE);
  private static final Pattern TIME = Pattern.compile(TIME_WORDS, Pattern.CASE_INSENSITIVE);
  private static final Pattern SINCE_START =
      Pattern.compile("JobCurrentStart(Executing)?Date|JobStatus == 2.*EnteredCurrentStatus");

  /** The ClassAd test for the holds that {@link #held} reads as an ending. */
  static final String IS_HELD_FOR_GOOD =
      "JobStatus == 5 && (%s || (%s && regexp(\"%s|%s\", HoldReason, \"i\")))"
          .formatted(hasCode(DURATION), hasCode(POLICY_OR_RESOURCES), MEMORY_WORDS, TIME_WORDS);

  /** The ClassAd expression for a reason from which {@link #removed} recovers the hold. */
  static final String REASON_AFTER_HOLD =
      "strcat(\"" + AFTER_HOLD + "\", HoldReasonCode, \": \", HoldReason)";

  private CondorEndings() {}

  private static String hasCode(List<Integer> codes) {
    return codes.stream()
        .map(String::valueOf)
        .collect(joining(", ", "member(HoldReasonCode, {", "})"));
  }

  static CondorState held(int code, String reason) {
    boolean policy = POLICY_OR_RESOURCES.contains(code);
    if (policy && MEMORY.matcher(reason).find()) {
      return CondorState.of(JobState.OUT_OF_MEMORY, reason);
    }
    if (DURATION.contains(code) || (policy && TIME.matcher(reason).find())) {
      return CondorState.of(JobState.TIMED_OUT, reason);
    }
    if (code == SPOOLING) {
      return CondorState.of(JobState.PENDING, reason);
    }
    boolean byUser = BY_USER.contains(code);
    String words = byUser && reason.endsWith("unspecified") ? "via condor_hold" : reason;
    String hint = FILE_HOLDS.contains(code) ? SHARE_FILES : "";
    return new CondorState(JobState.HELD, words + hint, OptionalInt.empty(), !byUser);
  }

  static CondorState removed(String reason) {
    Matcher hold = REMOVED_AFTER_HOLD.matcher(reason);
    if (hold.matches()) {
      CondorState held = held(Integer.parseInt(hold.group(1)), hold.group(2));
      if (held.state().isFinal()) {
        return held;
      }
    }
    if (reason.startsWith(OVER_TIME)) {
      return CondorState.of(JobState.TIMED_OUT, reason);
    }
    return CondorState.of(
        reason.startsWith(NOT_RESUMABLE) ? JobState.PREEMPTED : causeOfRemoval(reason), reason);
  }

  /** For a policy with no reason, HTCondor quotes the whole expression, not the part that fired. */
  private static JobState causeOfRemoval(String reason) {
    if (reason.contains("(by user ")) {
      return JobState.CANCELLED;
    }
    Set<JobState> causes =
        Stream.of(reason.split("\\|\\|", -1)).map(CondorEndings::limitNamedIn).collect(toSet());
    return causes.size() == 1 ? causes.iterator().next() : JobState.CANCELLED;
  }

  private static JobState limitNamedIn(String words) {
    if (MEMORY.matcher(words).find()) {
      return JobState.OUT_OF_MEMORY;
    }
    return TIME.matcher(words).find() || SINCE_START.matcher(words).find()
        ? JobState.TIMED_OUT
        : JobState.CANCELLED;
  }

  static CondorState exited(int code) {
    JobState state = code == 0 ? JobState.SUCCEEDED : JobState.FAILED;
    return new CondorState(state, "", OptionalInt.of(code), false);
  }

  static CondorState killed(int signal) {
    return CondorState.of(JobState.FAILED, "killed by signal " + signal);
  }
}
