package dev.berth.internal;

import dev.berth.internal.util.Threads;
import dev.berth.internal.util.Waits;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Gives back what a cluster holds when the JVM exits without closing it. */
final class ExitHook {
  private static final Logger LOG = LoggerFactory.getLogger(ExitHook.class);
  private static final Duration PATIENCE = Duration.ofSeconds(20);

  private final Thread hook;
  private boolean armed;

  ExitHook(Runnable giveBack) {
    this.hook = new Thread(() -> run(giveBack), "berth-exit");
  }

  // On one of Berth's own threads nothing prompts, and a dead link cannot hold up the exit for
  // long.
  private static void run(Runnable giveBack) {
    CompletableFuture<Void> given = Threads.run(giveBack);
    if (!Waits.isDoneWithin(given, PATIENCE) || given.isCompletedExceptionally()) {
      LOG.warn(
          "The cluster is out of reach. Allocations that were not released end at their idle timeout.");
    }
  }

  synchronized void arm() {
    if (!armed) {
      armed = true;
      unlessExiting(() -> Runtime.getRuntime().addShutdownHook(hook));
    }
  }

  synchronized void disarm() {
    if (armed) {
      unlessExiting(() -> Runtime.getRuntime().removeShutdownHook(hook));
    }
    armed = true;
  }

  private static void unlessExiting(Runnable change) {
    try {
      change.run();
    } catch (IllegalStateException exiting) {
      LOG.debug("The JVM is exiting, so its hooks stay as they are");
    }
  }
}
