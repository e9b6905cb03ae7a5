package dev.berth.internal.util;

import java.time.Duration;

/** A moment on the {@link AwakeClock}: neither sleep nor a change of the time brings it nearer. */
public record Deadline(long nanos) {
  /** Longer than any wait, and short enough not to overflow. */
  public static final Duration FOREVER = Duration.ofDays(36_500);

  public static Deadline in(Duration time) {
    Duration bounded = time.isNegative() ? Duration.ZERO : shorter(time, FOREVER);
    return new Deadline(AwakeClock.nanos() + bounded.toNanos());
  }

  public static Deadline now() {
    return new Deadline(AwakeClock.nanos());
  }

  public static Duration shorter(Duration a, Duration b) {
    return a.compareTo(b) <= 0 ? a : b;
  }

  public boolean passed() {
    return AwakeClock.nanos() - nanos >= 0;
  }

  public Duration left() {
    return Duration.ofNanos(Math.max(0, nanos - AwakeClock.nanos()));
  }

  /** Returns the time left, but no more than {@code most}. */
  public Duration left(Duration most) {
    return shorter(left(), most);
  }

  /** Returns how long ago it passed. */
  public Duration since() {
    return Duration.ofNanos(Math.max(0, AwakeClock.nanos() - nanos));
  }

  public Deadline orEarlier(Deadline other) {
    return nanos - other.nanos <= 0 ? this : other;
  }
}
