package dev.berth.internal.transport;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.berth.internal.util.Threads;
import dev.berth.internal.util.Waits;
import java.io.IOException;
import java.io.InputStream;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;

/** Drains a process's standard error, so that it never blocks, and keeps the end of it. */
public final class ErrorTail {
  private static final int KEPT = 4096;

  private final StringBuilder text = new StringBuilder();
  private final CompletableFuture<Void> drained;

  public ErrorTail(InputStream stream) {
    drained = Threads.run(() -> drain(stream));
  }

  /** Returns the end of the text, after a moment for the last words of a process that has died. */
  public String text() {
    Waits.isDoneWithin(drained, Duration.ofMillis(200));
    synchronized (text) {
      return text.toString().strip();
    }
  }

  private void drain(InputStream stream) {
    byte[] buffer = new byte[KEPT];
    try (stream) {
      for (int count; (count = stream.read(buffer)) >= 0; ) {
        synchronized (text) {
          text.append(new String(buffer, 0, count, UTF_8));
          text.delete(0, Math.max(0, text.length() - KEPT));
        }
      }
    } catch (IOException expected) {
      // The channel is closed, and what came before is kept.
    }
  }
}
