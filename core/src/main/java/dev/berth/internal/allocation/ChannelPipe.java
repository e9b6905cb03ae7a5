package dev.berth.internal.allocation;

import dev.berth.Pipe;
import dev.berth.internal.transport.Channel;
import dev.berth.internal.util.Threads;
import java.io.BufferedInputStream;
import java.io.BufferedOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.InterruptedIOException;
import java.io.OutputStream;
import java.util.Arrays;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;

/**
 * Lends a channel to a user's threads. Berth's own threads do each read and write, since a thread
 * that is stopped inside one would break the SSH connection, and one that is blocked on a local
 * process cannot be woken.
 */
final class ChannelPipe implements Pipe {
  private static final int BUFFER = 1 << 16;

  private final Channel channel;
  private final String subject;
  private final Consumer<Pipe> onClose;
  private final InputStream input = new BufferedInputStream(new Incoming(), BUFFER);
  private final OutputStream output = new BufferedOutputStream(new Outgoing(), BUFFER);
  private final Set<Runnable> wakers = ConcurrentHashMap.newKeySet();
  private final AtomicBoolean closed = new AtomicBoolean();

  ChannelPipe(Channel channel, String subject, Consumer<Pipe> onClose) {
    this.channel = channel;
    this.subject = subject;
    this.onClose = onClose;
  }

  @Override
  public InputStream stdout() {
    return input;
  }

  @Override
  public OutputStream stdin() {
    return output;
  }

  @Override
  public String stderrTail() {
    return channel.errorTail().strip();
  }

  @Override
  public void close() {
    if (closed.compareAndSet(false, true)) {
      wakers.forEach(Runnable::run);
      channel.close();
      onClose.accept(this);
    }
  }

  @Override
  public String toString() {
    return "Pipe to " + subject + (closed.get() ? ", closed" : "");
  }

  private <T> T call(Callable<T> work) throws IOException {
    checkOpen();
    CompletableFuture<T> result = Threads.supply(work);
    Runnable wake = () -> result.completeExceptionally(new IOException("it is closed"));
    wakers.add(wake);
    try {
      // A close just before the line above has not seen this call.
      checkOpen();
      return result.get();
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new InterruptedIOException("The pipe is closed, since its thread was interrupted.");
    } catch (ExecutionException e) {
      checkOpen();
      throw new IOException(
          "The pipe is broken: its command has ended, or the link was cut. " + e.getCause(),
          e.getCause());
    } finally {
      wakers.remove(wake);
      if (!result.isDone() || Thread.currentThread().isInterrupted()) {
        // The call goes on with no caller, so the stream has lost its place.
        close();
      }
    }
  }

  private void checkOpen() throws IOException {
    if (closed.get()) {
      throw new IOException("The pipe is closed, or its allocation is over.");
    }
  }

  private final class Incoming extends InputStream {
    // A read that is given up may still end later, so it never gets the caller's array.
    private final byte[] chunk = new byte[BUFFER];

    @Override
    public int read() throws IOException {
      return call(() -> channel.input().read());
    }

    @Override
    public int read(byte[] bytes, int offset, int length) throws IOException {
      int count = call(() -> channel.input().read(chunk, 0, Math.min(length, BUFFER)));
      System.arraycopy(chunk, 0, bytes, offset, Math.max(0, count));
      return count;
    }

    @Override
    public void close() {
      ChannelPipe.this.close();
    }
  }

  private final class Outgoing extends OutputStream {
    @Override
    public void write(int value) throws IOException {
      write(new byte[] {(byte) value}, 0, 1);
    }

    @Override
    public void write(byte[] bytes, int offset, int length) throws IOException {
      for (int sent = 0; sent < length; ) {
        int from = offset + sent;
        byte[] piece = Arrays.copyOfRange(bytes, from, from + Math.min(length - sent, 16 * BUFFER));
        sent +=
            call(
                () -> {
                  channel.output().write(piece);
                  channel.output().flush();
                  return piece.length;
                });
      }
    }

    @Override
    public void close() throws IOException {
      if (!closed.get()) {
        call(
            () -> {
              channel.output().close();
              return true;
            });
      }
    }
  }
}
