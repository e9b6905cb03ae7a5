package dev.berth.internal.util;

import dev.berth.ClusterException;
import java.time.Duration;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A thread that takes a step again and again. It starts on first use, and outlasts any failure. */
public final class Poller {
  private static final Logger LOG = LoggerFactory.getLogger(Poller.class);
  private static final Duration AFTER_FAILURE = Duration.ofSeconds(1);
  private static final Duration SHORTEST = Duration.ofMillis(20);

  private final String name;
  private final Supplier<Duration> step;
  private @Nullable Thread thread;
  private Deadline next = Deadline.in(Deadline.FOREVER);
  private boolean closed;

  /** Makes a poller whose step returns how long to rest before the next. */
  public Poller(String name, Supplier<Duration> step) {
    this.name = name;
    this.step = step;
  }

  /** Returns a rest that is short just after activity, and a small share of the quiet since. */
  public static Duration backOff(Deadline lastActivity, Duration longest) {
    return Deadline.shorter(SHORTEST.plus(lastActivity.since().dividedBy(40)), longest);
  }

  /** Brings the next step forward, to no later than this. */
  public synchronized void stepWithin(Duration time) {
    next = next.orEarlier(Deadline.in(time));
    if (thread == null && !closed) {
      thread = Threads.start(name, this::loop);
    }
    notifyAll();
  }

  public synchronized void close() {
    closed = true;
    notifyAll();
  }

  /** After {@link #close}, waits for a step that is under way on another thread. */
  public void awaitLastStep(Deadline deadline) {
    Thread stepping;
    synchronized (this) {
      stepping = thread;
    }
    if (stepping != null && !stepping.equals(Thread.currentThread())) {
      try {
        stepping.join(Math.max(1, deadline.left().toMillis()));
      } catch (InterruptedException e) {
        throw Waits.interrupted(e);
      }
    }
  }

  private void loop() {
    while (awaitTurn()) {
      Duration rest = AFTER_FAILURE;
      try {
        rest = step.get();
      } catch (ClusterException e) {
        LOG.debug("No news from {}: {}", name, e.getMessage());
      } catch (RuntimeException | Error e) {
        LOG.warn("Berth's {} thread met an error, and carries on", name, e);
      }
      // A user's listener may have set the flag, which would end this thread.
      Thread.interrupted();
      stepWithin(rest);
    }
  }

  private synchronized boolean awaitTurn() {
    while (!closed && !next.passed()) {
      Waits.on(this, next.left());
    }
    next = Deadline.in(Deadline.FOREVER);
    return !closed;
  }
}
