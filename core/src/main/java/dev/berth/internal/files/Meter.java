package dev.berth.internal.files;

import dev.berth.internal.transport.Reporter;
import dev.berth.internal.transport.Waits;
import dev.berth.spi.Units;
import java.time.Duration;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicLong;

/** Counts the bytes of one try at a transfer, and reports them while the caller waits. */
final class Meter {
  private static final Duration PACE = Duration.ofMillis(250);

  private final Reporter reporter;
  private final String subject;
  private final long total;
  private final AtomicLong moved = new AtomicLong();

  Meter(Reporter reporter, String subject, long total) {
    this.reporter = reporter;
    this.subject = subject;
    this.total = Math.max(1, total);
  }

  void add(long bytes) {
    moved.addAndGet(bytes);
  }

  <T> T await(Future<T> work) {
    long start = System.nanoTime();
    try {
      do {
        Duration took = Duration.ofNanos(System.nanoTime() - start);
        reporter.status(subject, amount(), Math.min(1, (double) moved.get() / total), took);
      } while (!Waits.isDoneWithin(work, PACE));
      return Waits.get(work);
    } finally {
      reporter.done(subject, amount());
    }
  }

  private String amount() {
    return Units.formatBytes(Math.min(total, moved.get())) + " of " + Units.formatBytes(total);
  }
}
