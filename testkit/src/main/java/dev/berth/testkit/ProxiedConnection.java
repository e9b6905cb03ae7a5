package dev.berth.testkit;

import java.io.Closeable;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One connection through a {@link FaultyLink}. Each direction has a reader and a writer with a
 * queue between them, so that a delay holds many reads at once and does not slow the stream.
 */
final class ProxiedConnection {
  private static final Logger log = LoggerFactory.getLogger(ProxiedConnection.class);
  private static final int READ_BYTES = 64 * 1024;
  private static final int READS_IN_FLIGHT = 512;

  interface Task {
    void run() throws IOException, InterruptedException;
  }

  /** The bytes of one read. An empty array marks the end of the stream. */
  private static final class Chunk {
    final byte[] bytes;
    final long dueNanos;

    Chunk(byte[] bytes, long dueNanos) {
      this.bytes = bytes;
      this.dueNanos = dueNanos;
    }
  }

  private final Socket client;
  private final Socket target = new Socket();
  private final Consumer<ProxiedConnection> onEnd;
  private final Runnable cutAll;
  private final List<Thread> threads = new CopyOnWriteArrayList<>();
  private final AtomicInteger openDirections = new AtomicInteger(2);

  ProxiedConnection(Socket client, Consumer<ProxiedConnection> onEnd, Runnable cutAll) {
    this.client = client;
    this.onEnd = onEnd;
    this.cutAll = cutAll;
  }

  synchronized void start(int targetPort, DirectionFaults toTarget, DirectionFaults fromTarget) {
    try {
      target.connect(new InetSocketAddress(loopback(), targetPort));
      target.setTcpNoDelay(true);
      client.setTcpNoDelay(true);
    } catch (IOException e) {
      reset();
      return;
    }
    carry(client, target, toTarget);
    carry(target, client, fromTarget);
  }

  private void carry(Socket from, Socket to, DirectionFaults faults) {
    BlockingQueue<Chunk> queue = new ArrayBlockingQueue<>(READS_IN_FLIGHT);
    threads.add(spawn(() -> read(from, queue, faults)));
    threads.add(spawn(() -> write(queue, to, faults)));
  }

  private static void read(Socket from, BlockingQueue<Chunk> queue, DirectionFaults faults)
      throws InterruptedException {
    byte[] buffer = new byte[READ_BYTES];
    int count;
    do {
      try {
        count = Math.max(0, from.getInputStream().read(buffer));
      } catch (IOException reset) {
        count = 0;
      }
      queue.put(new Chunk(Arrays.copyOf(buffer, count), System.nanoTime() + faults.delayNanos()));
    } while (count > 0);
  }

  private void write(BlockingQueue<Chunk> queue, Socket to, DirectionFaults faults)
      throws InterruptedException {
    try {
      for (byte[] bytes = next(queue, faults); bytes.length > 0; bytes = next(queue, faults)) {
        int beforeCut = faults.admit(bytes.length);
        if (beforeCut != DirectionFaults.NO_CUT) {
          to.getOutputStream().write(bytes, 0, beforeCut);
          // A reset could overtake these last bytes, so this end is closed normally.
          to.close();
          cutAll.run();
          return;
        }
        to.getOutputStream().write(bytes);
      }
      to.shutdownOutput();
      if (openDirections.decrementAndGet() == 0) {
        close();
      }
    } catch (IOException e) {
      reset();
    }
  }

  private static byte[] next(BlockingQueue<Chunk> queue, DirectionFaults faults)
      throws InterruptedException {
    Chunk chunk = queue.take();
    // Thread.sleep rounds to whole milliseconds, which would show in a benchmark.
    for (long left; (left = chunk.dueNanos - System.nanoTime()) > 0; ) {
      LockSupport.parkNanos(left);
      if (Thread.interrupted()) {
        throw new InterruptedException();
      }
    }
    faults.awaitFlow();
    return chunk.bytes;
  }

  void reset() {
    for (Socket socket : List.of(client, target)) {
      closeQuietly(() -> socket.setSoLinger(true, 0));
    }
    close();
  }

  private synchronized void close() {
    onEnd.accept(this);
    closeQuietly(client);
    closeQuietly(target);
    threads.forEach(Thread::interrupt);
  }

  static InetAddress loopback() throws IOException {
    return InetAddress.getAllByName(Login.ADDRESS)[0];
  }

  static Thread spawn(Task task) {
    Runnable untilClosed =
        () -> {
          try {
            task.run();
          } catch (IOException | InterruptedException closed) {
            log.trace("A thread of the link ends", closed);
          }
        };
    Thread thread = new Thread(untilClosed, "faulty-link");
    thread.setDaemon(true);
    thread.start();
    return thread;
  }

  static void closeQuietly(Closeable closeable) {
    try {
      closeable.close();
    } catch (IOException alreadyClosed) {
      log.trace("Cannot close a socket", alreadyClosed);
    }
  }
}
