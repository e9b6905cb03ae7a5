package dev.berth.internal.util;

import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicReference;

/** Wakes the threads that wait for something to change, without sharing a lock with them. */
public final class Signal {
  private final AtomicReference<CompletableFuture<Boolean>> next =
      new AtomicReference<>(new CompletableFuture<>());

  /** Returns the next change. Take it before looking at the state, or a change may be missed. */
  public Future<?> next() {
    return Objects.requireNonNull(next.get());
  }

  public void fire() {
    next.getAndSet(new CompletableFuture<>()).complete(true);
  }
}
