package dev.berth.internal.command;

import dev.berth.ClusterException;
import dev.berth.internal.util.Deadline;
import dev.berth.internal.util.Waits;
import java.time.Duration;
import java.util.OptionalLong;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Limits how many commands run at once where the user's processes are limited, by {@code ulimit -u}
 * or a cgroup. Each command takes a slot. The machine is asked how many processes are free only
 * when all known slots are taken.
 */
final class ProcessLimiter {
  /** Berth's processes around a command, the command itself, and a few children. */
  private static final int PROCESSES_PER_COMMAND = 10;

  /** Left for other calls, such as a submit or a kill. */
  private static final int SPARE_PROCESSES = 20;

  private static final int FIRST_SLOTS = 4;
  private static final Duration TIME_TO_FORK = Duration.ofSeconds(1);

  private final Supplier<OptionalLong> freeProcesses;
  private final Runnable onFirstWait;
  private final Duration timeout;
  private long slots = FIRST_SLOTS;
  private int taken;
  private boolean counting;
  private boolean counted;
  private boolean waited;
  private Deadline lastRelease = Deadline.now();
  private Deadline nextCount = Deadline.now();
  private @Nullable ClusterException closed;

  /**
   * Makes the limiter of one machine.
   *
   * @param timeout how long to wait when there is no slot, and no command has one to give back
   */
  ProcessLimiter(Supplier<OptionalLong> freeProcesses, Runnable onFirstWait, Duration timeout) {
    this.freeProcesses = freeProcesses;
    this.onFirstWait = onFirstWait;
    this.timeout = timeout;
  }

  /** Waits for a slot. The caller must then call {@link #giveBack}. */
  void take() {
    Deadline deadline = Deadline.in(timeout);
    while (!takeOrClaimCount()) {
      count();
      if (deadline.passed() && isStuck()) {
        throw new ClusterException(
            "The command was not started, since you have nearly as many processes there as the"
                + " machine allows (ulimit -u, or a cgroup's pids.max). End some, and try again.");
      }
    }
  }

  /** Returns a slot. A command that still runs keeps its processes, so there is one slot fewer. */
  synchronized void giveBack(boolean commandGoesOn) {
    taken--;
    lastRelease = Deadline.now();
    if (commandGoesOn) {
      slots--;
    }
    notifyAll();
  }

  /** Makes waiting and later calls of {@link #take} throw {@code why}. */
  synchronized void close(ClusterException why) {
    closed = why;
    notifyAll();
  }

  /** Returns true with a slot, or false if the caller is to count the free processes first. */
  private synchronized boolean takeOrClaimCount() {
    while (true) {
      if (closed != null) {
        throw closed;
      }
      if (taken < slots) {
        taken++;
        nextCount = Deadline.in(TIME_TO_FORK);
        return true;
      }
      if (!counting && (!counted || (taken == 0 && !waited) || nextCount.passed())) {
        counting = true;
        return false;
      }
      Waits.on(this, counting ? TIME_TO_FORK : nextCount.left());
    }
  }

  private void count() {
    try {
      int before = taken();
      if (setSlots(before, freeProcesses.get())) {
        onFirstWait.run();
      }
    } finally {
      endCount();
    }
  }

  /** Recomputes the slots, and tells whether this is the first time that a command must wait. */
  private synchronized boolean setSlots(int takenBefore, OptionalLong processes) {
    long free = processes.orElse(Long.MAX_VALUE / 2);
    long more = Math.max(0, free - SPARE_PROCESSES) / PROCESSES_PER_COMMAND;
    // The first count is made at once, so the commands that hold slots may not have forked yet.
    slots = counted ? Math.min(taken, takenBefore) + more : more;
    if (slots == 0 && free >= PROCESSES_PER_COMMAND) {
      slots = 1;
    }
    counted = true;
    boolean first = !waited && taken >= slots;
    waited |= first;
    return first;
  }

  private synchronized int taken() {
    return taken;
  }

  private synchronized boolean isStuck() {
    return taken == 0 && slots <= 0 && lastRelease.since().compareTo(timeout) >= 0;
  }

  private synchronized void endCount() {
    counting = false;
    nextCount = Deadline.in(TIME_TO_FORK);
    notifyAll();
  }
}
