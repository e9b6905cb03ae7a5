package dev.berth.internal.util;

import java.time.Duration;

/** A moment on a {@link Clock}. Neither sleep nor a change of the time of day brings it nearer. */
public record Deadline(Clock clock, long nanos) {
  /** Longer than any wait, and short enough not to overflow. */
  public static final Duration FOREVER = Duration.ofDays(36_500);

  /** Returns a moment in real time. The engine asks its cluster's clock instead. */
  public static Deadline in(Duration time) {
    return Clock.SYSTEM.in(time);
  }

  public static Deadline now() {
    return Clock.SYSTEM.now();
  }

  public static Duration shorter(Duration a, Duration b) {
    return a.compareTo(b) <= 0 ? a : b;
  }

  public boolean passed() {
    return clock.nanos() - nanos >= 0;
  }

  public Duration left() {
    return clock.now().until(this);
  }

  /** Returns the time left, but no more than {@code most}. */
  public Duration left(Duration most) {
    return shorter(left(), most);
  }

  /** Returns how long ago it passed. */
  public Duration since() {
    return until(clock.now());
  }

  /** Returns the time from this to {@code later}; zero if that is in fact earlier. */
  public Duration until(Deadline later) {
    return Duration.ofNanos(Math.max(0, later.nanos - nanos));
  }

  public boolean isBefore(Deadline other) {
    return nanos - other.nanos < 0;
  }

  public Deadline orEarlier(Deadline other) {
    return other.isBefore(this) ? other : this;
  }
}
