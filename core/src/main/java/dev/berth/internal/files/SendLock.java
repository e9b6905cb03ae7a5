package dev.berth.internal.files;

import dev.berth.internal.util.Waits;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.ReentrantLock;

/**
 * Lets one thread at a time send to a folder, so that threads which miss the same files send them
 * once. Asking what is there takes no lock.
 */
final class SendLock {
  private final ReentrantLock lock = new ReentrantLock(true);
  private final AtomicLong sends = new AtomicLong();

  /** Starts one thread's use, before it asks what is there. */
  Turn turn() {
    return new Turn();
  }

  /** Keeps the lock until it is closed, so that a transfer which is cut can go on. */
  final class Turn implements AutoCloseable {
    private long sendsSeen = sends.get();

    /** Waits for the lock. Returns false, with no lock, if another thread has sent meanwhile. */
    boolean take() {
      if (lock.isHeldByCurrentThread()) {
        return true;
      }
      try {
        lock.lockInterruptibly();
      } catch (InterruptedException e) {
        throw Waits.interrupted(e);
      }
      if (sendsSeen == sends.get()) {
        return true;
      }
      sendsSeen = sends.get();
      lock.unlock();
      return false;
    }

    @Override
    public void close() {
      if (lock.isHeldByCurrentThread()) {
        sends.incrementAndGet();
        lock.unlock();
      }
    }
  }
}
