package dev.berth.internal.command;

import dev.berth.ClusterException;
import dev.berth.internal.util.Deadline;
import dev.berth.internal.util.Waits;
import java.time.Duration;
import java.util.OptionalLong;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Makes commands take turns where the user may have few processes. The machine is asked how many
 * are free only when all the places that it was known to have are taken.
 */
final class ProcessLimiter {
  /** Those that start, watch and report a command, its own, and a few children. */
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
   * Makes the turns of one machine.
   *
   * @param timeout how long to wait for processes that no turn will give back
   */
  ProcessLimiter(Supplier<OptionalLong> freeProcesses, Runnable onFirstWait, Duration timeout) {
    this.freeProcesses = freeProcesses;
    this.onFirstWait = onFirstWait;
    this.timeout = timeout;
  }

  /** Waits for a place, which {@link #giveBack} must follow. */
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

  /** Ends a turn. A command that goes on keeps its processes, so its place is gone. */
  synchronized void giveBack(boolean commandGoesOn) {
    taken--;
    lastRelease = Deadline.now();
    if (commandGoesOn) {
      slots--;
    }
    notifyAll();
  }

  /** Makes those who wait, and all later ones, throw {@code why}. */
  synchronized void close(ClusterException why) {
    closed = why;
    notifyAll();
  }

  /** Returns true with a place, or false once it falls to the caller to count. */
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

  /** Tells whether this is the first time that a command has to wait. */
  private synchronized boolean setSlots(int takenBefore, OptionalLong processes) {
    long free = processes.orElse(Long.MAX_VALUE / 2);
    long more = Math.max(0, free - SPARE_PROCESSES) / PROCESSES_PER_COMMAND;
    // The first count comes at once, when the commands under way may not have forked yet.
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
