package dev.berth.internal.transport.ssh.sshj;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InterruptedIOException;
import java.util.Arrays;
import java.util.concurrent.locks.Condition;
import java.util.concurrent.locks.ReentrantLock;
import net.schmizz.sshj.common.CircularBuffer.PlainCircularBuffer;
import net.schmizz.sshj.common.SSHException;
import org.jspecify.annotations.Nullable;

/** A channel's unread bytes and its two windows. Its lock is never held during I/O. */
final class ChannelState {
  /** Twice OpenSSH's, and renewed early, so that a distant server never waits for it. */
  static final int WINDOW = 4 << 20;

  private static final int RENEW_AFTER = 256 << 10;
  private static final int TAIL = 4096;

  private final ReentrantLock lock = new ReentrantLock();
  private final Condition readable = lock.newCondition();
  private final Condition writable = lock.newCondition();
  private final PlainCircularBuffer unread = new PlainCircularBuffer(8192, 2 * WINDOW);
  private volatile byte[] errorTail = new byte[0];
  private int consumed;
  private long remoteWindow;
  private boolean inputEnded;
  private boolean closed;
  private @Nullable IOException failure;

  void received(byte[] bytes, int offset, int length) throws SSHException {
    lock.lock();
    try {
      if (!closed) {
        unread.putRawBytes(bytes, offset, length);
        readable.signalAll();
      }
    } finally {
      lock.unlock();
    }
  }

  void receivedError(byte[] bytes) {
    byte[] joined = Arrays.copyOf(errorTail, errorTail.length + bytes.length);
    System.arraycopy(bytes, 0, joined, errorTail.length, bytes.length);
    errorTail = Arrays.copyOfRange(joined, Math.max(0, joined.length - TAIL), joined.length);
  }

  String errorTail() {
    return new String(errorTail, UTF_8);
  }

  int available() {
    lock.lock();
    try {
      return unread.available();
    } finally {
      lock.unlock();
    }
  }

  int read(byte[] bytes, int offset, int length) throws IOException {
    lock.lock();
    try {
      while (unread.available() == 0) {
        if (inputEnded) {
          return -1;
        }
        if (failure != null) {
          throw new IOException(failure.getMessage(), failure);
        }
        await(readable);
      }
      int count = Math.min(length, unread.available());
      unread.readRawBytes(bytes, offset, count);
      return count;
    } finally {
      lock.unlock();
    }
  }

  /** Counts bytes as consumed, and returns how much window to give back now, if any. */
  synchronized int consume(int count) {
    consumed += count;
    int due = consumed < RENEW_AFTER ? 0 : consumed;
    consumed -= due;
    return due;
  }

  void granted(long window) {
    change(() -> remoteWindow += window);
  }

  /** Waits, for as long as the process does not read, until some bytes may be sent. */
  int reserve(int wanted) throws IOException {
    lock.lock();
    try {
      while (!closed && remoteWindow == 0) {
        await(writable);
      }
      if (closed) {
        throw new IOException("the SSH channel is closed", failure);
      }
      int count = (int) Math.min(wanted, remoteWindow);
      remoteWindow -= count;
      return count;
    } finally {
      lock.unlock();
    }
  }

  void endInput() {
    change(() -> inputEnded = true);
  }

  /** Ends both directions. What has arrived can still be read, and then the failure, if any. */
  void close(@Nullable IOException why) {
    change(
        () -> {
          if (!closed) {
            closed = true;
            failure = why;
            inputEnded |= why == null;
          }
        });
  }

  private void change(Runnable change) {
    lock.lock();
    try {
      change.run();
      writable.signalAll();
      if (closed || inputEnded) {
        readable.signalAll();
      }
    } finally {
      lock.unlock();
    }
  }

  // Both callers loop on their condition.
  @SuppressWarnings("WaitNotInLoop")
  private static void await(Condition condition) throws InterruptedIOException {
    try {
      condition.await();
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new InterruptedIOException("interrupted");
    }
  }
}
