package dev.berth.internal.sweep;

import dev.berth.internal.util.Clock;
import dev.berth.internal.util.Deadline;
import java.time.Duration;

/**
 * Learns how many of a sweep's jobs one queue takes, from the calls that it refused as full. It
 * finds the limit by bisection, and now and then tries one job more, since other jobs may have
 * left.
 */
final class LearnedJobLimit {
  private static final Duration SHORTEST_PAUSE = Duration.ofSeconds(2);

  private final Clock clock;
  private final Duration longestPause;
  private boolean found;

  // The queue has taken `accepted` jobs at once, and the next offer tries `extra` more.
  private int accepted;
  private int extra;
  private boolean rising;
  private Duration pause = SHORTEST_PAUSE;
  private Deadline nextProbe;

  LearnedJobLimit(Clock clock, Duration longestPause) {
    this.clock = clock;
    this.longestPause = longestPause;
    this.nextProbe = clock.now();
  }

  /** Returns how many of {@code wanted} jobs to offer, with {@code live} in the queue. */
  synchronized int room(int live, int wanted) {
    if (!found) {
      return wanted;
    }
    if (extra == 0 && nextProbe.passed()) {
      extra = 1;
      rising = true;
    }
    return Math.min(wanted, Math.max(0, accepted - live) + extra);
  }

  /** Returns how long it is until there may be room although no job of the sweep has ended. */
  synchronized Duration untilProbe() {
    return nextProbe.passed() ? Deadline.FOREVER : nextProbe.left();
  }

  /** Notes that the queue took a call, and now has {@code live} jobs of the sweep. */
  synchronized void took(int live) {
    if (live > accepted) {
      extra = rising ? 2 * (live - accepted) : (extra + 1) / 2;
      pause = SHORTEST_PAUSE;
      accepted = live;
    }
  }

  /** Notes that the queue, with {@code live} jobs of the sweep, had no room for {@code offered}. */
  synchronized void refused(int live, int offered) {
    found = true;
    rising = false;
    accepted = live;
    extra = offered / 2;
    if (extra == 0) {
      nextProbe = clock.in(pause);
      pause = Deadline.shorter(pause.multipliedBy(2), longestPause);
    }
  }
}
