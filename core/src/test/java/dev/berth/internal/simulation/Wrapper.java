package dev.berth.internal.simulation;

import static dev.berth.JobState.FAILED;
import static dev.berth.JobState.OUT_OF_MEMORY;
import static dev.berth.JobState.SUCCEEDED;
import static dev.berth.JobState.TIMED_OUT;

import dev.berth.JobState;
import dev.berth.internal.rundir.Markers;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;

/** Writes one job's markers as {@code wrapper.sh} does, and remembers what really happened. */
final class Wrapper {
  static final String OUTPUT = "the output\n";
  static final int FAILURE = 3;

  /** What a test wants of one attempt: how long it runs, and what ends it. */
  record Attempt(Duration time, JobState ending) {}

  final String id;
  final int maxAttempts;

  /** What ended each attempt that is over. */
  final List<JobState> endings = new ArrayList<>();

  private final SharedDisk disk;
  private final TestClock clock;
  private final String folder;
  private String claimedBy;
  private int attempts;

  Wrapper(SharedDisk disk, TestClock clock, String id, int maxAttempts) {
    this.disk = disk;
    this.clock = clock;
    this.id = id;
    this.maxAttempts = maxAttempts;
    this.folder = SharedDisk.RUNS + "/" + id.replaceFirst("\\.", "/points/");
  }

  /** Tells whether a program that looked now would find that the job is over. */
  boolean isSeenToBeDone() {
    Markers markers = disk.markers(folder);
    return markers.done().isPresent() && markers.attempts().size() == attempts;
  }

  JobState lastEnding() {
    return endings.isEmpty() ? JobState.PENDING : endings.get(endings.size() - 1);
  }

  boolean runsAs(String schedulerId) {
    return attempts > endings.size() && schedulerId.equals(claimedBy);
  }

  int attempts() {
    return attempts;
  }

  /** Starts an attempt, and tells whether the command runs. If not, the job script exits with 1. */
  boolean start(String schedulerId) {
    claimedBy = claimedBy == null ? schedulerId : claimedBy;
    if (!claimedBy.equals(schedulerId) || disk.has(folder, "done")) {
      return false;
    }
    boolean cancelled = disk.has(folder, "cancelled") || disk.has(folder, "result");
    if (cancelled || attempts == maxAttempts) {
      mark("done", "STOPPED " + seconds() + " - " + (cancelled ? "cancelled" : "restarted"));
      return false;
    }
    mark("attempt-" + ++attempts, seconds() + " " + schedulerId + " 0 0 node1");
    return true;
  }

  /** Ends the attempt, and tells whether the job script asks the scheduler to run it again. */
  boolean end(JobState ending) {
    endings.add(ending);
    if (ending == JobState.NODE_FAILED) {
      return false;
    }
    disk.writeOnNode(folder, "stdout", OUTPUT);
    if (ending == SUCCEEDED || ending == FAILED) {
      exit("done", ending.name(), ending == FAILED ? FAILURE : 0, "none");
    } else if (ending == OUT_OF_MEMORY) {
      exit("done", "FAILED", 137, "memory");
    } else if (disk.has(folder, "cancelled")) {
      exit("done", "STOPPED", 143, "cancelled");
    } else {
      boolean ownTimer = ending == TIMED_OUT && maxAttempts > 1;
      boolean again = attempts < maxAttempts;
      exit(
          again ? "attempt-" + attempts + ".exit" : "done",
          "STOPPED",
          143,
          ownTimer ? "limit" : "terminated");
      return again && ownTimer;
    }
    return false;
  }

  private void exit(String marker, String outcome, int code, String cause) {
    mark(
        marker,
        outcome + " " + seconds() + " " + code + " " + cause + " " + OUTPUT.length() + " 0");
  }

  private void mark(String name, String line) {
    disk.writeOnNode(folder, name, line + "\n");
    disk.announce(id, name);
  }

  private long seconds() {
    return clock.start.plus(clock.elapsed()).getEpochSecond();
  }
}
