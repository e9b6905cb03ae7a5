package dev.berth.internal.util;

import dev.berth.ClusterException;
import dev.berth.internal.terminal.OpenQuestion;
import java.time.Duration;
import java.util.concurrent.CancellationException;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.locks.Lock;
import java.util.function.Supplier;

/** Waiting by the API's rules: an interrupt sets the flag again and throws an unchecked error. */
public final class Waits {
  private Waits() {}

  /** Waits for a value, and throws what the work threw. */
  public static <T> T get(Future<T> future) {
    try {
      return future.get();
    } catch (InterruptedException e) {
      throw interrupted(e);
    } catch (ExecutionException e) {
      if (e.getCause() instanceof RuntimeException unchecked) {
        throw unchecked;
      }
      throw new ClusterException(String.valueOf(e.getCause()), e.getCause());
    } catch (Error stopped) {
      // This is how JShell's Ctrl-C arrives, and the work may be a login that is asking.
      OpenQuestion.withdraw();
      throw stopped;
    }
  }

  /** Waits for a while, and tells whether the future is done, in whatever way. */
  public static boolean isDoneWithin(Future<?> future, Duration timeout) {
    Deadline deadline = Deadline.in(timeout);
    while (true) {
      try {
        future.get(deadline.left().toNanos(), TimeUnit.NANOSECONDS);
        return true;
      } catch (InterruptedException e) {
        throw interrupted(e);
      } catch (ExecutionException | CancellationException e) {
        return true;
      } catch (TimeoutException e) {
        // The JVM's own timer also counts the time for which it was stopped.
        if (deadline.passed()) {
          return false;
        }
      }
    }
  }

  public static void sleep(Duration time) {
    Clock.SYSTEM.sleep(time);
  }

  /** Waits on a monitor that the caller holds, in a loop of the caller's. */
  @SuppressWarnings("WaitNotInLoop")
  public static void on(Object monitor, Duration timeout) {
    try {
      monitor.wait(Math.max(1, timeout.toMillis()));
    } catch (InterruptedException e) {
      throw interrupted(e);
    }
  }

  /** Cleans up on a thread that may have been interrupted, and keeps its flag. */
  public static void despiteInterrupt(Runnable work) {
    boolean interrupted = Thread.interrupted();
    try {
      work.run();
    } finally {
      if (interrupted) {
        Thread.currentThread().interrupt();
      }
    }
  }

  /** Sets the thread's flag again, and returns the error to throw. */
  public static AbortedException interrupted(InterruptedException cause) {
    Thread.currentThread().interrupt();
    return new AbortedException(cause);
  }

  /** Runs work under a lock, for which an interrupt ends the wait. */
  public static <T> T locked(Lock lock, Supplier<T> work) {
    try {
      lock.lockInterruptibly();
    } catch (InterruptedException e) {
      throw interrupted(e);
    }
    try {
      return work.get();
    } finally {
      lock.unlock();
    }
  }
}
