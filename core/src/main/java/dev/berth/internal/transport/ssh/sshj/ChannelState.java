package dev.berth.internal.transport.ssh.sshj;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InterruptedIOException;
import java.util.Arrays;
import net.schmizz.sshj.common.CircularBuffer.PlainCircularBuffer;
import net.schmizz.sshj.common.SSHException;
import org.jspecify.annotations.Nullable;

/** A channel's unread bytes and its two windows. Its locks are never held during I/O. */
final class ChannelState {
  /** Twice OpenSSH's, and renewed early, so that a distant server never waits for it. */
  static final int WINDOW = 4 << 20;

  private static final int RENEW_AFTER = 256 << 10;
  private static final int TAIL = 4096;

  // A writer waits on a lock of its own, so that neither direction wakes the other.
  private final Object windowLock = new Object();
  private final PlainCircularBuffer unread = new PlainCircularBuffer(8192, 2 * WINDOW);
  private volatile byte[] errorTail = new byte[0];
  private int consumed;
  private long remoteWindow;
  private boolean inputEnded;
  private volatile boolean closed;
  private volatile @Nullable IOException failure;

  synchronized void received(byte[] bytes, int offset, int length) throws SSHException {
    if (!closed) {
      unread.putRawBytes(bytes, offset, length);
      notifyAll();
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

  synchronized int available() {
    return unread.available();
  }

  synchronized int read(byte[] bytes, int offset, int length) throws IOException {
    while (unread.available() == 0) {
      if (inputEnded) {
        return -1;
      }
      if (failure != null) {
        throw new IOException(failure.getMessage(), failure);
      }
      await(this);
    }
    int count = Math.min(length, unread.available());
    unread.readRawBytes(bytes, offset, count);
    return count;
  }

  /** Counts bytes as consumed, and returns how much window to give back now, if any. */
  synchronized int consume(int count) {
    consumed += count;
    int due = consumed < RENEW_AFTER ? 0 : consumed;
    consumed -= due;
    return due;
  }

  void granted(long window) {
    synchronized (windowLock) {
      remoteWindow += window;
      windowLock.notifyAll();
    }
  }

  /** Waits, for as long as the process does not read, until some bytes may be sent. */
  int reserve(int wanted) throws IOException {
    synchronized (windowLock) {
      while (!closed && remoteWindow == 0) {
        await(windowLock);
      }
      if (closed) {
        throw new IOException("the SSH channel is closed", failure);
      }
      int count = (int) Math.min(wanted, remoteWindow);
      remoteWindow -= count;
      return count;
    }
  }

  synchronized void endInput() {
    inputEnded = true;
    notifyAll();
  }

  /** Ends both directions. What has arrived can still be read, and then the failure, if any. */
  synchronized void close(@Nullable IOException why) {
    if (!closed) {
      failure = why;
      closed = true;
      inputEnded |= why == null;
      notifyAll();
      synchronized (windowLock) {
        windowLock.notifyAll();
      }
    }
  }

  // Both callers loop on their condition.
  @SuppressWarnings("WaitNotInLoop")
  private static void await(Object lock) throws InterruptedIOException {
    try {
      lock.wait();
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new InterruptedIOException("interrupted");
    }
  }
}
