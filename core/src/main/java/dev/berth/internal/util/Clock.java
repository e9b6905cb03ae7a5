package dev.berth.internal.util;

import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;

/** The engine's only source of elapsed time and of waiting, so that a test can set both. */
public interface Clock {
  /** Real time, less any time for which this JVM was stopped. Each poller gets a thread. */
  Clock SYSTEM =
      new Clock() {
        @Override
        public long nanos() {
          return AwakeClock.nanos();
        }

        @Override
        public boolean isDoneWithin(Future<?> future, Duration timeout) {
          return Waits.isDoneWithin(future, timeout);
        }

        @Override
        public void start(Poller poller) {
          Threads.start(poller.name(), poller::loop);
        }
      };

  /** Returns a reading that has meaning only against another of this clock. */
  long nanos();

  /** Waits for a while, and tells whether the future is done, in whatever way. */
  boolean isDoneWithin(Future<?> future, Duration timeout);

  /** Has the poller's steps taken as they fall due. */
  void start(Poller poller);

  default void sleep(Duration time) {
    isDoneWithin(new CompletableFuture<>(), time);
  }

  default Deadline now() {
    return new Deadline(this, nanos());
  }

  default Deadline in(Duration time) {
    Duration bounded = time.isNegative() ? Duration.ZERO : Deadline.shorter(time, Deadline.FOREVER);
    return new Deadline(this, nanos() + bounded.toNanos());
  }
}
