package dev.berth.testkit;

import java.time.Duration;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/** The faults of one direction of a {@link FaultyLink}, which all its connections share. */
final class DirectionFaults {
  static final int NO_CUT = -1;

  private volatile long delayNanos;
  private volatile @Nullable BooleanSupplier cutCondition;
  private boolean stalled;
  private long passed;
  private long cutAt = Long.MAX_VALUE;

  void delay(Duration oneWay) {
    delayNanos = oneWay.toNanos();
  }

  long delayNanos() {
    return delayNanos;
  }

  synchronized void stall() {
    stalled = true;
  }

  synchronized void cutAfter(long bytes) {
    cutAt = passed + Math.min(bytes, Long.MAX_VALUE - passed);
  }

  void cutWhen(BooleanSupplier condition) {
    cutCondition = condition;
  }

  synchronized void restore() {
    stalled = false;
    cutAt = Long.MAX_VALUE;
    cutCondition = null;
    notifyAll();
  }

  synchronized long passed() {
    return passed;
  }

  synchronized void awaitFlow() throws InterruptedException {
    while (stalled) {
      wait();
    }
  }

  /** Counts bytes about to pass. Returns how many of them come before a cut, or {@link #NO_CUT}. */
  int admit(int length) {
    BooleanSupplier condition = cutCondition;
    if (condition != null && condition.getAsBoolean()) {
      cutCondition = null;
      return 0;
    }
    synchronized (this) {
      int allowed = (int) Math.min(length, cutAt - passed);
      passed += allowed;
      if (passed < cutAt) {
        return NO_CUT;
      }
      cutAt = Long.MAX_VALUE;
      return allowed;
    }
  }
}
