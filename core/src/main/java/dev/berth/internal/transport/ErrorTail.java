package dev.berth.internal.transport;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.berth.internal.util.Threads;
import dev.berth.internal.util.Waits;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.io.Reader;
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

  /** Returns the end of the text, after a short wait for the last output of a dead process. */
  public String text() {
    Waits.isDoneWithin(drained, Duration.ofMillis(200));
    synchronized (text) {
      return text.toString().strip();
    }
  }

  private void drain(InputStream stream) {
    char[] buffer = new char[KEPT];
    try (Reader reader = new InputStreamReader(stream, UTF_8)) {
      for (int count; (count = reader.read(buffer)) >= 0; ) {
        synchronized (text) {
          text.append(buffer, 0, count);
          int excess = text.length() - KEPT;
          if (excess > 0) {
            text.delete(0, Character.isLowSurrogate(text.charAt(excess)) ? excess + 1 : excess);
          }
        }
      }
    } catch (IOException expected) {
      // The channel is closed, and what came before is kept.
    }
  }
}
