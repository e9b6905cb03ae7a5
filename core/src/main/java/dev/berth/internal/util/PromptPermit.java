package dev.berth.internal.util;

import java.util.function.BooleanSupplier;

/**
 * Says whether a login may prompt on behalf of one call. Give it to {@link Threads#onBehalf} and
 * close it when the call ends, so that work which outlives its caller begins no login that asks.
 * Thread-safe.
 */
public final class PromptPermit implements BooleanSupplier, AutoCloseable {
  private final BooleanSupplier userWaits = Threads.userWaits();
  private volatile boolean callEnded;

  @Override
  public boolean getAsBoolean() {
    return !callEnded && userWaits.getAsBoolean();
  }

  @Override
  public void close() {
    callEnded = true;
  }
}
