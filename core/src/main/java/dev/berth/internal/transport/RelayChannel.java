package dev.berth.internal.transport;

import dev.berth.ClusterException;
import dev.berth.internal.util.Deadline;
import dev.berth.internal.util.Waits;
import dev.berth.spi.Reply;
import dev.berth.spi.Script;
import java.io.BufferedOutputStream;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.time.Duration;
import java.util.Arrays;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;

/** A channel that travels in a session's requests, so it needs no SSH session of its own. */
final class RelayChannel implements Channel {
  private static final Script RELAY =
      Script.read(RelayChannel.class.getResourceAsStream("relay.sh"));
  private static final AtomicLong NUMBERS = new AtomicLong();
  private static final int MOST_PER_WRITE = 1 << 20;

  private final Session session;
  private final Duration probeAfter;
  private final String number = Long.toString(NUMBERS.incrementAndGet());
  private final CompletableFuture<Reply> closed = new CompletableFuture<>();
  private final InputStream input = new Incoming();
  private final OutputStream output = new BufferedOutputStream(new Outgoing(), MOST_PER_WRITE / 4);

  RelayChannel(Session session, String code, Duration probeAfter) {
    this.session = session;
    this.probeAfter = probeAfter;
    await(session.send(RELAY.with("open", number, code))).orThrow("A relay did not start");
  }

  @Override
  public InputStream input() {
    return input;
  }

  @Override
  public OutputStream output() {
    return output;
  }

  @Override
  public String errorTail() {
    CompletableFuture<Reply> reply = session.send(RELAY.with("errors", number));
    return Waits.isDoneWithin(reply, Duration.ofSeconds(5)) && !reply.isCompletedExceptionally()
        ? reply.join().stdout().strip()
        : "";
  }

  @Override
  public void close() {
    if (closed.complete(Reply.of(1, "", "the channel is closed"))) {
      CompletableFuture<Reply> unused = session.send(RELAY.with("close", number));
    }
  }

  private byte[] call(String action, byte[] bytes) throws IOException {
    try {
      CompletableFuture<Reply> reply =
          closed.isDone() ? closed : session.send(RELAY.with(action, number).input(bytes));
      return ((Reply) await(CompletableFuture.anyOf(reply, closed)))
          .orThrow("The relay has ended")
          .bytes();
    } catch (ClusterException e) {
      throw new IOException(e.getMessage(), e);
    }
  }

  private <T> T await(CompletableFuture<T> reply) {
    session.await(reply, Deadline.FOREVER, probeAfter);
    return Waits.get(reply);
  }

  private final class Incoming extends InputStream {
    private ByteArrayInputStream chunk = new ByteArrayInputStream(new byte[0]);

    @Override
    public int read() throws IOException {
      return filled().read();
    }

    @Override
    public int read(byte[] buffer, int offset, int length) throws IOException {
      return length == 0 ? 0 : filled().read(buffer, offset, length);
    }

    private ByteArrayInputStream filled() throws IOException {
      if (chunk.available() == 0) {
        chunk = new ByteArrayInputStream(call("read", new byte[0]));
      }
      return chunk;
    }
  }

  private final class Outgoing extends OutputStream {
    private boolean ended;

    @Override
    public void write(int value) throws IOException {
      write(new byte[] {(byte) value}, 0, 1);
    }

    @Override
    public void write(byte[] bytes, int offset, int length) throws IOException {
      for (int from = offset, end = offset + length; from < end; from += MOST_PER_WRITE) {
        call("write", Arrays.copyOfRange(bytes, from, Math.min(end, from + MOST_PER_WRITE)));
      }
    }

    @Override
    public void close() throws IOException {
      if (!ended) {
        ended = true;
        call("end-input", new byte[0]);
      }
    }
  }
}
