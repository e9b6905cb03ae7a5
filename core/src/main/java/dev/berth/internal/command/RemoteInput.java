package dev.berth.internal.command;

import dev.berth.ClusterException;
import dev.berth.internal.output.FileChunk;
import dev.berth.spi.Script;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicReference;

/** A command's standard input, sent in numbered pieces so that a repeated request adds nothing. */
final class RemoteInput extends OutputStream {
  private enum Use {
    UNDECIDED,
    CLAIMED,
    GIVEN_UP
  }

  private final Spool spool;
  private final String key;
  private final ByteArrayOutputStream unsent = new ByteArrayOutputStream();
  private final AtomicReference<Use> use = new AtomicReference<>(Use.UNDECIDED);
  private int pieces;
  private boolean closed;

  RemoteInput(Spool spool, String key) {
    this.spool = spool;
    this.key = key;
  }

  OutputStream claim() {
    use.compareAndSet(Use.UNDECIDED, Use.CLAIMED);
    return this;
  }

  /** Refuses writes from now on, with no I/O. */
  void giveUpUnlessClaimed() {
    use.compareAndSet(Use.UNDECIDED, Use.GIVEN_UP);
  }

  void endUnlessClaimed() {
    giveUpUnlessClaimed();
    if (use.get() == Use.GIVEN_UP) {
      end();
    }
  }

  @Override
  public void write(int oneByte) throws IOException {
    write(new byte[] {(byte) oneByte}, 0, 1);
  }

  @Override
  public synchronized void write(byte[] bytes, int offset, int length) throws IOException {
    Objects.checkFromIndexSize(offset, length, bytes.length);
    if (closed || use.get() == Use.GIVEN_UP) {
      throw new IOException(
          "The command's input is closed. Call stdin() before await(), onExit() or follow().");
    }
    for (int done = 0; done < length; ) {
      int count = Math.min(length - done, FileChunk.MOST - unsent.size());
      unsent.write(bytes, offset + done, count);
      done += count;
      if (unsent.size() == FileChunk.MOST) {
        flush();
      }
    }
  }

  @Override
  public synchronized void flush() throws IOException {
    try {
      if (unsent.size() > 0 && !send(unsent.toByteArray())) {
        closed = true;
        throw new IOException("The command has ended, and takes no more input.");
      }
    } catch (ClusterException e) {
      throw new IOException(e.getMessage(), e);
    }
  }

  @Override
  public synchronized void close() throws IOException {
    flush();
    try {
      end();
    } catch (ClusterException e) {
      throw new IOException(e.getMessage(), e);
    }
  }

  private synchronized void end() {
    if (!closed) {
      send(new byte[0]);
      closed = true;
    }
  }

  /** Sends a piece, waiting while the command is far behind, and tells whether it still runs. */
  private boolean send(byte[] piece) {
    Script request = spool.request("input", key, List.of(Integer.toString(pieces))).input(piece);
    String answer;
    do {
      answer = spool.call(request).stdout().strip();
    } while (answer.equals("full"));
    pieces++;
    unsent.reset();
    return answer.isEmpty();
  }
}
