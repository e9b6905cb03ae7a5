package dev.berth.internal.allocation;

import dev.berth.ClusterException;
import dev.berth.internal.util.Deadline;
import dev.berth.internal.util.Threads;
import dev.berth.internal.util.Waits;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Supplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Tells the holder of use that it cannot see, a few times in each idle timeout at most. */
public final class IdleKeepAlive {
  private static final Logger LOG = LoggerFactory.getLogger(IdleKeepAlive.class);
  private static final Duration LONGEST_INTERVAL = Duration.ofSeconds(20);

  private final Runnable touch;
  private final Duration interval;
  private final AtomicBoolean sending = new AtomicBoolean();
  private volatile Deadline due = Deadline.now();

  IdleKeepAlive(Runnable touch, Duration idleTimeout) {
    this.touch = touch;
    this.interval = Deadline.shorter(idleTimeout.dividedBy(8), LONGEST_INTERVAL);
  }

  /** Returns how often to look for activity. */
  public Duration interval() {
    return interval;
  }

  /** Does not wait. */
  public void note() {
    if (due.passed() && sending.compareAndSet(false, true)) {
      due = Deadline.in(interval);
      Threads.execute(this::send);
    }
  }

  /** Runs work for which the node has to wait, and keeps it from idling out meanwhile. */
  public <T> T during(Supplier<T> work) {
    CompletableFuture<Void> noting = Threads.run(this::noteUntilInterrupted);
    try {
      return work.get();
    } finally {
      noting.cancel(true);
    }
  }

  /** Like {@link #during}, for work with no value. */
  public void whileRunning(Runnable work) {
    during(
        () -> {
          work.run();
          return true;
        });
  }

  private void noteUntilInterrupted() {
    while (true) {
      note();
      Waits.sleep(interval);
    }
  }

  private void send() {
    try {
      touch.run();
    } catch (ClusterException e) {
      LOG.debug("The node did not hear of activity: {}", e.getMessage());
    } finally {
      sending.set(false);
    }
  }
}
