package dev.berth.internal.util;

import dev.berth.ClusterException;
import java.time.Duration;
import java.util.concurrent.Future;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A background step that is repeated. It starts on first use, and outlasts any failure. */
public final class Poller {
  private static final Logger LOG = LoggerFactory.getLogger(Poller.class);
  private static final Duration AFTER_FAILURE = Duration.ofSeconds(1);
  private static final Duration SHORTEST = Duration.ofMillis(20);

  private final Clock clock;
  private final String name;
  private final Supplier<Duration> step;
  private final Signal stepEnded = new Signal();
  private volatile @Nullable Thread stepping;
  private Deadline next;
  private boolean started;
  private boolean closed;

  /** Makes a poller whose step returns how long to pause before the next. */
  public Poller(Clock clock, String name, Supplier<Duration> step) {
    this.clock = clock;
    this.name = name;
    this.step = step;
    this.next = clock.in(Deadline.FOREVER);
  }

  /** Returns a pause that is short just after activity, and grows with the quiet since. */
  public static Duration backOff(Deadline lastActivity, Duration longest) {
    return Deadline.shorter(SHORTEST.plus(lastActivity.since().dividedBy(40)), longest);
  }

  public String name() {
    return name;
  }

  public synchronized Deadline nextStep() {
    return closed ? clock.in(Deadline.FOREVER) : next;
  }

  /** Brings the next step forward, to no later than this. */
  public synchronized void stepWithin(Duration time) {
    next = next.orEarlier(clock.in(time));
    if (!started && !closed) {
      clock.start(this);
      started = true;
    }
    notifyAll();
  }

  public synchronized void close() {
    closed = true;
    notifyAll();
  }

  /** After {@link #close}, waits for a step that is under way on another thread. */
  public void awaitLastStep(Deadline deadline) {
    Future<?> ended = stepEnded.next();
    Thread thread = stepping;
    if (thread != null && !thread.equals(Thread.currentThread())) {
      clock.isDoneWithin(ended, deadline.left());
    }
  }

  /** Takes a step on the caller's thread, unless this is closed. Only the clock calls it. */
  public void step() {
    synchronized (this) {
      if (closed) {
        return;
      }
      next = clock.in(Deadline.FOREVER);
      stepping = Thread.currentThread();
    }
    Duration pause = AFTER_FAILURE;
    try {
      pause = step.get();
    } catch (ClusterException e) {
      LOG.debug("No news from {}: {}", name, e.getMessage());
    } finally {
      // A user's listener may have set the interrupt flag, which would end this thread.
      Thread.interrupted();
      stepping = null;
      stepEnded.fire();
      stepWithin(pause);
    }
  }

  void loop() {
    while (awaitTurn()) {
      try {
        step();
      } catch (RuntimeException | Error e) {
        LOG.warn("Berth's {} thread met an error, and carries on", name, e);
      }
    }
  }

  private synchronized boolean awaitTurn() {
    while (!closed && !next.passed()) {
      Waits.on(this, next.left());
    }
    return !closed;
  }
}
