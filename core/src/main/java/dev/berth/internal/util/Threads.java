package dev.berth.internal.util;

import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;

/** Berth's own threads. None keeps a JVM alive. */
public final class Threads {
  // JShell's Ctrl-C can stop every thread in the group of the snippet that it interrupts.
  private static final ThreadGroup GROUP = new ThreadGroup(rootGroup(), "berth");
  private static final ExecutorService POOL =
      Executors.newCachedThreadPool(work -> create("worker", work));
  private static final ThreadLocal<BooleanSupplier> USER_WAITS =
      ThreadLocal.withInitial(() -> () -> false);

  private Threads() {}

  /** Starts a named thread for long-running work. */
  public static Thread start(String name, Runnable work) {
    Thread thread = create(name, work);
    thread.start();
    return thread;
  }

  /** Runs work on a pooled thread. Cancelling the future interrupts it. */
  public static <T> CompletableFuture<T> supply(Callable<T> work) {
    CompletableFuture<T> result = new CompletableFuture<>();
    Future<?> running =
        POOL.submit(
            () -> {
              try {
                result.complete(work.call());
              } catch (Throwable e) {
                result.completeExceptionally(e);
              }
            });
    CompletableFuture<?> unused =
        result.whenComplete(
            (value, error) -> {
              if (result.isCancelled()) {
                running.cancel(true);
              }
            });
    return result;
  }

  /** Like {@link #supply}, for work with no value. */
  @SuppressWarnings("NullAway") // The only value of Void is null.
  public static CompletableFuture<Void> run(Runnable work) {
    return supply(Executors.callable(work, null));
  }

  /** Runs work that nobody waits for, and that handles its own errors, on a pooled thread. */
  public static void execute(Runnable work) {
    POOL.execute(work);
  }

  /**
   * Returns an executor of at most {@code size} threads, which end when they have nothing to do.
   */
  public static Executor limited(String name, int size) {
    ThreadFactory threads = work -> create(name, work);
    ThreadPoolExecutor executor =
        new ThreadPoolExecutor(
            size, size, 10, TimeUnit.SECONDS, new LinkedBlockingQueue<>(), threads);
    executor.allowCoreThreadTimeOut(true);
    return executor;
  }

  /**
   * Tells whether no user is known to wait for the current thread, so that a login must not prompt.
   * That holds on Berth's threads, in listeners and continuations too, except in {@link #onBehalf}.
   */
  public static boolean inBackground() {
    return !userWaits().getAsBoolean();
  }

  /** Returns a test of whether a user waits for the current thread. Any thread may run it later. */
  public static BooleanSupplier userWaits() {
    return GROUP.equals(Thread.currentThread().getThreadGroup()) ? USER_WAITS.get() : () -> true;
  }

  /** Like {@link #supply}, for work that may prompt only while {@code userWaits} says so. */
  public static <T> CompletableFuture<T> onBehalf(BooleanSupplier userWaits, Callable<T> work) {
    return supply(
        () -> {
          USER_WAITS.set(userWaits);
          try {
            return work.call();
          } finally {
            USER_WAITS.remove();
          }
        });
  }

  private static Thread create(String name, Runnable work) {
    Thread thread = new Thread(GROUP, work, "berth-" + name);
    thread.setDaemon(true);
    return thread;
  }

  private static ThreadGroup rootGroup() {
    ThreadGroup group = Thread.currentThread().getThreadGroup();
    while (group.getParent() != null) {
      group = group.getParent();
    }
    return group;
  }
}
