package dev.berth.internal.output;

import static java.nio.charset.StandardCharsets.US_ASCII;

import dev.berth.ClusterException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;

/**
 * A piece of a file, as {@code range.sh} prints it.
 *
 * @param size the size of the whole file
 * @param from where the piece starts
 */
@SuppressWarnings("ArrayRecordComponent") // Pieces are large, and are neither copied nor compared.
public record FileChunk(long size, long from, byte[] bytes) {
  /** The most bytes that one request reads, so that no reply delays the others for long. */
  public static final int MOST = 1 << 20;

  /** A piece to ask for. A negative offset counts from the end. */
  public record Range(long from, int limit) {
    public static final Range NOTHING = new Range(0, 0);
  }

  public long end() {
    return from + bytes.length;
  }

  /** Reads the chunks that fill the rest of a reply. */
  public static List<FileChunk> parse(ByteBuffer reply) {
    List<FileChunk> chunks = new ArrayList<>();
    while (reply.hasRemaining()) {
      String[] header = line(reply).split(" ", -1);
      byte[] bytes = new byte[Integer.parseInt(header[2])];
      if (bytes.length > 0
          && (reply.remaining() <= bytes.length || reply.get(bytes).get() != '\n')) {
        throw new ClusterException("A log was cut short while it was being read. Try again.");
      }
      chunks.add(new FileChunk(Long.parseLong(header[0]), Long.parseLong(header[1]), bytes));
    }
    return chunks;
  }

  /** Reads one line of a reply. */
  public static String line(ByteBuffer reply) {
    int start = reply.position();
    int length = 0;
    while (reply.hasRemaining() && reply.get() != '\n') {
      length++;
    }
    return new String(reply.array(), reply.arrayOffset() + start, length, US_ASCII);
  }
}
