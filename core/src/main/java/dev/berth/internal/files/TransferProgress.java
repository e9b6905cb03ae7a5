package dev.berth.internal.files;

import dev.berth.internal.util.Reporter;
import dev.berth.internal.util.Waits;
import dev.berth.spi.Units;
import java.time.Duration;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicLong;

/** Counts the bytes of a transfer, and reports them while the caller waits for a stream. */
final class TransferProgress {
  private static final Duration PACE = Duration.ofMillis(250);

  private final Reporter reporter;
  private final String subject;
  private final long start = System.nanoTime();
  private final AtomicLong moved = new AtomicLong();
  private long total = 1;
  private boolean shown;

  TransferProgress(Reporter reporter, String subject) {
    this.reporter = reporter;
    this.subject = subject;
  }

  /** Sets the count to what has really arrived, since a cut loses the bytes in flight. */
  void set(long arrived, long total) {
    this.moved.set(arrived);
    this.total = Math.max(1, total);
  }

  void add(long bytes) {
    moved.addAndGet(bytes);
  }

  <T> T await(Future<T> work) {
    do {
      if (total > ArchiveTransfer.SMALL) {
        shown = true;
        Duration took = Duration.ofNanos(System.nanoTime() - start);
        reporter.status(subject, amount(), Math.min(1, (double) moved.get() / total), took);
      }
    } while (!Waits.isDoneWithin(work, PACE));
    return Waits.get(work);
  }

  void finish() {
    if (shown) {
      reporter.done(subject, amount());
    }
  }

  private String amount() {
    return Units.formatBytes(Math.min(total, moved.get())) + " of " + Units.formatBytes(total);
  }
}
