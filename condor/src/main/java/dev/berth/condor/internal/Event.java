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
record Event(int type, int cluster, int index, Ad details) {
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

  /** Returns where the job stands after this event, unless the event changes nothing. */
  Optional<Standing> standing() {
    return Optional.ofNullable(
        switch (type) {
          case SUBMITTED, RELEASED -> Standing.of(JobState.PENDING, "");
          case EXECUTING, UNSUSPENDED -> Standing.of(JobState.RUNNING, "");
          case EVICTED, SHADOW_EXCEPTION, RECONNECT_FAILED ->
              interruption().map(end -> Standing.of(JobState.PENDING, end.reason())).orElseThrow();
          case TERMINATED ->
              details.is("TerminatedNormally")
                  ? Endings.exited(details.number("ReturnValue"))
                  : Endings.killed(details.number("TerminatedBySignal"));
          case ABORTED -> Endings.removed(details.text("Reason"));
          case SUSPENDED -> Standing.of(JobState.SUSPENDED, "suspended by its machine");
          case HELD -> Endings.held(details.number("HoldReasonCode"), details.text("HoldReason"));
          default -> null;
        });
  }

  /** Returns how the attempt ended, if this event ends one and leaves the job in the queue. */
  Optional<Standing> interruption() {
    return Optional.ofNullable(
        switch (type) {
          case EVICTED ->
              Standing.of(
                  JobState.PREEMPTED,
                  details.is("TerminatedAndRequeued")
                      ? "put back in the queue"
                      : "evicted from its machine");
          case SHADOW_EXCEPTION -> Standing.of(JobState.NODE_FAILED, details.text("Message"));
          case RECONNECT_FAILED ->
              Standing.of(JobState.NODE_FAILED, "HTCondor lost contact with its machine");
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
