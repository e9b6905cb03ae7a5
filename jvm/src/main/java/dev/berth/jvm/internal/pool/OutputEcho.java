package dev.berth.jvm.internal.pool;

import dev.berth.ClusterException;
import dev.berth.ConnectionException;
import dev.berth.Log;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.PrintStream;
import java.nio.charset.StandardCharsets;
import java.util.function.Supplier;

/**
 * Prints a worker's log in this JVM, in whole lines, so that workers do not garble each other's.
 */
final class OutputEcho {
  private static final int LONGEST_LINE = 1 << 16;
  private static final long PAUSE_MILLIS = 1000;

  private final Log log;
  private final Supplier<PrintStream> target;
  private final ByteArrayOutputStream line = new ByteArrayOutputStream();
  private long offset;

  OutputEcho(Log log, Supplier<PrintStream> target) {
    this.log = log;
    this.target = target;
  }

  /** Returns when the worker has ended, or this thread is interrupted. */
  void run() {
    try {
      while (!copyToEnd()) {
        Thread.sleep(PAUSE_MILLIS);
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    } finally {
      print();
    }
  }

  /** Returns false after an outage. */
  private boolean copyToEnd() {
    byte[] chunk = new byte[LONGEST_LINE];
    try (InputStream in = log.open(offset)) {
      for (int length; (length = in.read(chunk)) >= 0; offset += length) {
        for (int at = 0; at < length; at++) {
          line.write(chunk[at]);
          if (chunk[at] == '\n' || chunk[at] == '\r' || line.size() >= LONGEST_LINE) {
            print();
          }
        }
      }
      return true;
    } catch (IOException | ClusterException e) {
      return !(e instanceof ConnectionException || e.getCause() instanceof ConnectionException);
    }
  }

  private void print() {
    target.get().print(line.toString(StandardCharsets.UTF_8));
    line.reset();
  }
}
