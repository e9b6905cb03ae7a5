package dev.berth.internal.sweep;

import dev.berth.internal.util.Clock;
import dev.berth.internal.util.Deadline;
import java.time.Duration;

/**
 * Learns how many of a sweep's jobs one queue takes, from the calls that it refused as full. It
 * closes in by halves, and now and then tries one job more, since other jobs may have left. Not
 * thread-safe.
 */
final class LearnedJobLimit {
  private static final Duration SHORTEST_REST = Duration.ofSeconds(2);

  private final Clock clock;
  private final Duration longestRest;
  private boolean found;
  private int held;
  private int beyond;
  private boolean rising;
  private Duration rest = SHORTEST_REST;
  private Deadline nextProbe;

  LearnedJobLimit(Clock clock, Duration longestRest) {
    this.clock = clock;
    this.longestRest = longestRest;
    this.nextProbe = clock.now();
  }

  /** Returns how many of {@code wanted} jobs to offer, with {@code live} in the queue. */
  int room(int live, int wanted) {
    if (!found) {
      return wanted;
    }
    if (beyond == 0 && nextProbe.passed()) {
      beyond = 1;
      rising = true;
    }
    return Math.min(wanted, Math.max(0, held - live) + beyond);
  }

  /** Returns how long it is until there may be room although no job of the sweep has ended. */
  Duration untilProbe() {
    return nextProbe.passed() ? Deadline.FOREVER : nextProbe.left();
  }

  /** Notes that the queue took a call, and now has {@code live} jobs of the sweep. */
  void took(int live) {
    if (live > held) {
      beyond = rising ? 2 * (live - held) : (beyond + 1) / 2;
      rest = SHORTEST_REST;
      held = live;
    }
  }

  /** Notes that the queue, with {@code live} jobs of the sweep, had no room for {@code offered}. */
  void refused(int live, int offered) {
    found = true;
    rising = false;
    held = live;
    beyond = offered / 2;
    if (beyond == 0) {
      nextProbe = clock.in(rest);
      rest = Deadline.shorter(rest.multipliedBy(2), longestRest);
    }
  }
}
