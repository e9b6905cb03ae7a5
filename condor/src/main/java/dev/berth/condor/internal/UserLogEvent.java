package dev.berth.condor.internal;

import dev.berth.JobState;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * One entry of an event log, in any of its formats.
 *
 * @param index the job's number in its cluster; -1 in an event about a factory
 * @param details under the names that the XML and JSON formats use
 */
record UserLogEvent(int type, int cluster, int index, ClassAd details) {
  static final String LOST_CONTACT = "HTCondor lost contact with its machine";

  static final int SUBMITTED = 0;
  static final int EXECUTING = 1;
  static final int EVICTED = 4;
  static final int TERMINATED = 5;
  static final int SHADOW_EXCEPTION = 7;
  static final int ABORTED = 9;
  static final int SUSPENDED = 10;
  static final int UNSUSPENDED = 11;
  static final int HELD = 12;
  static final int RELEASED = 13;
  static final int RECONNECT_FAILED = 24;
  static final int FACTORY_SUBMITTED = 35;
  static final int FACTORY_REMOVED = 36;

  private static final Pattern ALIAS = Pattern.compile("[?&]alias=([^&>]+)");

  /** Returns the job's state after this event, unless the event changes nothing. */
  Optional<CondorState> jobState() {
    return Optional.ofNullable(
        switch (type) {
          case SUBMITTED, RELEASED -> CondorState.of(JobState.PENDING, "");
          case EXECUTING, UNSUSPENDED -> CondorState.of(JobState.RUNNING, "");
          case EVICTED, SHADOW_EXCEPTION, RECONNECT_FAILED ->
              interruption()
                  .map(end -> CondorState.of(JobState.PENDING, end.reason()))
                  .orElseThrow();
          case TERMINATED ->
              details.is("TerminatedNormally")
                  ? CondorEndings.exited(details.number("ReturnValue"))
                  : CondorEndings.killed(details.number("TerminatedBySignal"));
          case ABORTED -> CondorEndings.removed(details.text("Reason"));
          case SUSPENDED -> CondorState.of(JobState.SUSPENDED, "suspended by its machine");
          case HELD ->
              CondorEndings.held(details.number("HoldReasonCode"), details.text("HoldReason"));
          default -> null;
        });
  }

  /** Returns how the attempt ended, if this event ends one and leaves the job in the queue. */
  Optional<CondorState> interruption() {
    return Optional.ofNullable(
        switch (type) {
          case EVICTED ->
              CondorState.of(
                  JobState.PREEMPTED,
                  details.is("TerminatedAndRequeued")
                      ? "put back in the queue"
                      : "evicted from its machine");
          case SHADOW_EXCEPTION -> CondorState.of(JobState.NODE_FAILED, details.text("Message"));
          case RECONNECT_FAILED -> CondorState.of(JobState.NODE_FAILED, LOST_CONTACT);
          default -> null;
        });
  }

  /** Returns the machine, if the event names it. */
  String node() {
    Matcher alias = ALIAS.matcher(details.text("ExecuteHost"));
    String slot = details.text("SlotName");
    return slot.isEmpty() && alias.find() ? alias.group(1) : JobAds.machine(slot);
  }
}
