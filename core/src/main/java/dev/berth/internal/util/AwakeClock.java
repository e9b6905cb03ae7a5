package dev.berth.internal.util;

import java.time.Duration;
import java.util.HashSet;
import java.util.Set;

/**
 * A monotonic clock that stands still while this JVM does, as in a laptop's sleep or after Ctrl-Z.
 * While a link is open a thread reads it twice a second, so a long gap between two readings is time
 * in which nothing ran.
 */
public final class AwakeClock {
  private static final Duration TICK = Duration.ofMillis(500);
  private static final Duration LONGEST_GAP = Duration.ofSeconds(2);

  private static final Set<Object> OPEN_LINKS = new HashSet<>();
  private static boolean ticking;
  private static long lastReading = System.nanoTime();
  private static long asleep;

  private AwakeClock() {}

  static synchronized long nanos() {
    long now = System.nanoTime();
    long gap = now - lastReading;
    if (ticking && gap > LONGEST_GAP.toNanos()) {
      asleep += gap - TICK.toNanos();
    }
    lastReading = now;
    return now - asleep;
  }

  public static synchronized void opened(Object link) {
    OPEN_LINKS.add(link);
    if (!ticking) {
      lastReading = System.nanoTime();
      ticking = true;
      Threads.start("clock", AwakeClock::tickWhileNeeded);
    }
  }

  public static synchronized void closed(Object link) {
    OPEN_LINKS.remove(link);
  }

  private static void tickWhileNeeded() {
    while (tick()) {
      try {
        Thread.sleep(TICK.toMillis());
      } catch (InterruptedException ignored) {
        // Without this thread, every quiet stretch would pass for sleep.
      }
    }
  }

  private static synchronized boolean tick() {
    long unused = nanos();
    ticking = !OPEN_LINKS.isEmpty();
    return ticking;
  }
}
