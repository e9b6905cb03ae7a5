package dev.berth.internal.files;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.berth.ClusterException;
import dev.berth.internal.transport.LinkCutException;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.time.Instant;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** Reads an archive in GNU's format, as GNU tar and bsdtar write it. */
final class TarReader {
  private static final int BLOCK = 512;
  private static final int LONGEST_NAME = 1 << 16;

  static final char FILE = '0';
  static final char HARD_LINK = '1';
  static final char LINK = '2';
  static final char FOLDER = '5';

  record Entry(String name, char type, int mode, long size, Instant modified, String target) {}

  private final InputStream in;
  private final byte[] buffer = new byte[1 << 16];
  private long unread;
  private int padding;

  TarReader(InputStream in) {
    this.in = in;
  }

  /** Returns the next entry, or null at the end. What follows the archive is left unread. */
  @Nullable Entry next() throws IOException {
    String name = null;
    String target = null;
    while (true) {
      copyTo(OutputStream.nullOutputStream());
      byte[] header = Arrays.copyOf(fill(BLOCK), BLOCK);
      if (Arrays.equals(header, new byte[BLOCK])) {
        return null;
      }
      verify(header);
      unread = number(header, 124, 12);
      padding = (int) (-unread & (BLOCK - 1));
      char type = header[156] == 0 ? FILE : (char) header[156];
      if (type == 'L') {
        name = longText();
      } else if (type == 'K') {
        target = longText();
      } else {
        return new Entry(
            name == null ? text(header, 0, 100) : name,
            type,
            (int) number(header, 100, 8) & 0777,
            unread,
            Instant.ofEpochSecond(header[136] == -1 ? 0 : number(header, 136, 12)),
            target == null ? text(header, 157, 100) : target);
      }
    }
  }

  /** Copies the content of the current entry. */
  void copyTo(OutputStream out) throws IOException {
    while (unread > 0) {
      int count = (int) Math.min(buffer.length, unread);
      out.write(fill(count), 0, count);
      unread -= count;
    }
    fill(padding);
    padding = 0;
  }

  private byte[] fill(int count) throws IOException {
    if (in.readNBytes(buffer, 0, count) < count) {
      throw new LinkCutException("The archive ended early.", null);
    }
    return buffer;
  }

  private String longText() throws IOException {
    if (unread > LONGEST_NAME) {
      throw damaged();
    }
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    copyTo(bytes);
    return text(bytes.toByteArray(), 0, bytes.size());
  }

  private static void verify(byte[] header) {
    long sum = 0;
    for (int at = 0; at < BLOCK; at++) {
      sum += at >= 148 && at < 156 ? ' ' : header[at] & 0xff;
    }
    if (sum != number(header, 148, 8)) {
      throw damaged();
    }
  }

  private static long number(byte[] header, int offset, int width) {
    long value = 0;
    if (header[offset] == (byte) 0x80) {
      for (int at = offset + 1; at < offset + width; at++) {
        if (value >> 46 != 0) {
          throw damaged();
        }
        value = (value << 8) | (header[at] & 0xff);
      }
      return value;
    }
    for (char digit : text(header, offset, width).strip().toCharArray()) {
      if (digit < '0' || digit > '7') {
        throw damaged();
      }
      value = (value << 3) | (digit - '0');
    }
    return value;
  }

  private static String text(byte[] bytes, int offset, int width) {
    int length = 0;
    while (length < width && bytes[offset + length] != 0) {
      length++;
    }
    return new String(bytes, offset, length, UTF_8);
  }

  private static ClusterException damaged() {
    return new ClusterException(
        "The cluster's tar wrote a damaged archive. Check that it is GNU tar or bsdtar.");
  }
}
