package dev.berth.internal.files;

import dev.berth.internal.transport.LinkCutException;
import dev.berth.internal.util.Reporter;
import dev.berth.internal.util.Waits;
import dev.berth.spi.Units;
import java.io.BufferedInputStream;
import java.io.BufferedOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.time.Duration;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.commons.io.output.ProxyOutputStream;

/**
 * Counts the bytes of a transfer, and reports them while the caller waits for a stream. The counted
 * streams throw {@link LinkCutException}, so that an {@link IOException} in a transfer always comes
 * from this machine's disk.
 */
final class TransferProgress {
  private static final Duration PACE = Duration.ofMillis(250);
  private static final int BUFFER = 1 << 16;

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

  InputStream counted(InputStream fromLink) {
    InputStream counted =
        new InputStream() {
          @Override
          public int read() {
            byte[] one = new byte[1];
            return read(one, 0, 1) < 0 ? -1 : one[0] & 0xff;
          }

          @Override
          public int read(byte[] bytes, int offset, int length) {
            try {
              int count = fromLink.read(bytes, offset, length);
              moved.addAndGet(Math.max(0, count));
              return count;
            } catch (IOException e) {
              throw cut(e);
            }
          }
        };
    return new BufferedInputStream(counted, BUFFER);
  }

  OutputStream counted(OutputStream toLink) {
    OutputStream counted =
        new ProxyOutputStream(toLink) {
          @Override
          protected void afterWrite(int count) {
            moved.addAndGet(count);
          }

          @Override
          protected void handleIOException(IOException e) {
            throw cut(e);
          }
        };
    return new BufferedOutputStream(counted, BUFFER);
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

  private static LinkCutException cut(IOException cause) {
    return new LinkCutException("The stream broke: " + cause.getMessage(), cause);
  }
}
