package dev.berth.jvm.internal.wire;

import dev.berth.jvm.internal.wire.Message.Kind;
import java.io.BufferedInputStream;
import java.io.BufferedOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.Executor;
import java.util.function.Consumer;

/**
 * One end of an exchange in which each message arrives once and in order, over connections that
 * break. Each message carries the count of those that its sender has received, and a new connection
 * starts with that count. Thread-safe.
 */
public final class Mailbox {
  private static final long GREETING = 0x6265727468706f6fL;
  private static final int BUFFER = 1 << 16;
  private static final long ACK_DELAY_MILLIS = 500;

  private final Deque<Message> unsent = new ArrayDeque<>();
  private final Deque<Message> unacknowledged = new ArrayDeque<>();
  private long acknowledged;
  private long received;
  private long connections;

  /** Queues a message, and does not wait. */
  public synchronized void send(Message message) {
    unsent.add(message);
    notifyAll();
  }

  /** Returns the messages that are not known to have arrived. */
  public synchronized List<Message> undelivered() {
    List<Message> all = new ArrayList<>(unacknowledged);
    all.addAll(unsent);
    return all;
  }

  /** Returns on how many connections the other end has answered. */
  public synchronized long connections() {
    return connections;
  }

  /**
   * Passes messages both ways until the connection breaks, which it throws. One call runs at a
   * time.
   *
   * @param disconnect closes the connection, and wakes its reader and its writer
   * @param threads runs the writer
   */
  public void serve(
      InputStream input,
      OutputStream output,
      Runnable disconnect,
      Executor threads,
      Consumer<Message> handler)
      throws IOException {
    DataInputStream in = new DataInputStream(new BufferedInputStream(input, BUFFER));
    Writer writer = new Writer(new DataOutputStream(new BufferedOutputStream(output, BUFFER)));
    try {
      writer.greet();
      if (in.readLong() != GREETING) {
        throw new IOException("something else wrote to the pool's connection");
      }
      resume(in.readLong());
      threads.execute(() -> writer.run(disconnect));
      while (true) {
        long count = in.readLong();
        Message message = Message.readFrom(in);
        acknowledge(count, message);
        if (message.kind() != Kind.ACK) {
          handler.accept(message);
        }
      }
    } finally {
      writer.stop();
      disconnect.run();
    }
  }

  private synchronized void resume(long count) {
    connections++;
    forget(count);
    while (!unacknowledged.isEmpty()) {
      unsent.addFirst(unacknowledged.removeLast());
    }
  }

  private synchronized void acknowledge(long count, Message message) {
    forget(count);
    received += message.kind() == Kind.ACK ? 0 : 1;
  }

  private void forget(long count) {
    for (; acknowledged < count; acknowledged++) {
      // What an earlier connection delivered late may have been put back among the unsent.
      (unacknowledged.isEmpty() ? unsent : unacknowledged).remove();
    }
  }

  private final class Writer {
    private final DataOutputStream out;
    private long told;
    private boolean stopped;

    Writer(DataOutputStream out) {
      this.out = out;
    }

    void greet() throws IOException {
      synchronized (Mailbox.this) {
        told = received;
      }
      out.writeLong(GREETING);
      out.writeLong(told);
      out.flush();
    }

    void run(Runnable disconnect) {
      try {
        for (List<Message> batch = next(); !batch.isEmpty(); batch = next()) {
          for (Message message : batch) {
            out.writeLong(told);
            message.writeTo(out);
          }
          out.flush();
        }
      } catch (IOException | InterruptedException broken) {
        // The reader fails next, and reports it.
      } finally {
        disconnect.run();
      }
    }

    /** Waits for something to write, and returns nothing once the connection is over. */
    private List<Message> next() throws InterruptedException {
      synchronized (Mailbox.this) {
        boolean isAckDue = false;
        while (!stopped && unsent.isEmpty() && !isAckDue) {
          Mailbox.this.wait(ACK_DELAY_MILLIS);
          isAckDue = told != received;
        }
        if (stopped) {
          return List.of();
        }
        told = received;
        List<Message> batch = List.copyOf(unsent);
        unacknowledged.addAll(batch);
        unsent.clear();
        return batch.isEmpty() ? List.of(new Message(Kind.ACK, 0)) : batch;
      }
    }

    void stop() {
      synchronized (Mailbox.this) {
        stopped = true;
        Mailbox.this.notifyAll();
      }
    }
  }
}
