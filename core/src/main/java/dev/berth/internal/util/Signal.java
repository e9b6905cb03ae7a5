package dev.berth.internal.util;

import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.BooleanSupplier;

/** Wakes the threads that wait for something to change, without sharing a lock with them. */
public final class Signal {
  private final AtomicReference<CompletableFuture<Boolean>> next =
      new AtomicReference<>(new CompletableFuture<>());

  /** Returns the next change. Take it before looking at the state, or a change may be missed. */
  public Future<?> next() {
    return Objects.requireNonNull(next.get());
  }

  /**
   * Runs {@code action} once, as soon as {@code condition} holds: now, or after a change. Both may
   * run under the lock of whoever fires, so they must return at once.
   */
  public void when(BooleanSupplier condition, Runnable action) {
    CompletableFuture<Boolean> change = Objects.requireNonNull(next.get());
    if (condition.getAsBoolean()) {
      action.run();
    } else {
      CompletableFuture<Void> unused = change.thenRun(() -> when(condition, action));
    }
  }

  public void fire() {
    next.getAndSet(new CompletableFuture<>()).complete(true);
  }
}
