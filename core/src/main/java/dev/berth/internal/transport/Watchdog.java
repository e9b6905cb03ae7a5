package dev.berth.internal.transport;

import dev.berth.internal.util.Threads;
import java.io.FilterInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * Times out a connection on which nothing arrives. It counts its own ticks and not the clock, so
 * that the time for which the JVM was suspended does not count against the server.
 */
public final class Watchdog {
  private record SilenceLimit(int probeEvery, int limit, Runnable probe) {}

  private final AtomicInteger silentSeconds = new AtomicInteger();
  private final CountDownLatch stopped = new CountDownLatch(1);
  private volatile SilenceLimit rule =
      new SilenceLimit(Integer.MAX_VALUE, Integer.MAX_VALUE, () -> {});
  private volatile boolean timedOut;

  public void start(Runnable onSilence) {
    Threads.start("ssh-watchdog", () -> watch(onSilence));
  }

  /** Allows this much silence from now on. */
  public void allow(int seconds) {
    heard();
    rule = new SilenceLimit(Integer.MAX_VALUE, seconds, () -> {});
  }

  /** Probes a quiet link, and gives up after that many unanswered probes. A probe may block. */
  public void keepAlive(int everySeconds, int probes, Runnable probe) {
    heard();
    rule = new SilenceLimit(everySeconds, everySeconds * (probes + 1), probe);
  }

  public void pause() {
    allow(Integer.MAX_VALUE);
  }

  public void heard() {
    silentSeconds.set(0);
  }

  public boolean hasTimedOut() {
    return timedOut;
  }

  public void stop() {
    stopped.countDown();
  }

  /** Returns a stream on which every arrival counts as a sign of life. */
  public InputStream listenTo(InputStream in) {
    return onEachRead(in, this::heard);
  }

  static InputStream onEachRead(InputStream in, Runnable action) {
    return new FilterInputStream(in) {
      @Override
      public int read(byte[] bytes, int offset, int length) throws IOException {
        int count = super.read(bytes, offset, length);
        action.run();
        return count;
      }
    };
  }

  private void watch(Runnable onSilence) {
    try {
      while (!stopped.await(1, TimeUnit.SECONDS)) {
        SilenceLimit now = rule;
        int silence = silentSeconds.incrementAndGet();
        if (silence >= now.limit) {
          timedOut = true;
          onSilence.run();
          return;
        }
        if (silence % now.probeEvery == 0) {
          Threads.execute(now.probe);
        }
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }
}
