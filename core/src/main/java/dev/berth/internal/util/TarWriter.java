package dev.berth.internal.util;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.time.Instant;
import java.util.Arrays;

/**
 * Writes an archive for GNU tar and bsdtar. It uses GNU's format, in which names are plain bytes:
 * the names of a pax archive are converted to the reader's locale, which fails in the C locale.
 * Names are relative and use '/'. Not thread-safe.
 */
public final class TarWriter {
  private static final int BLOCK = 512;
  private static final int NAME_BYTES = 100;

  private final OutputStream out;
  private final byte[] buffer = new byte[1 << 16];

  /** Starts an archive. The stream is never closed here. */
  public TarWriter(OutputStream out) {
    this.out = out;
  }

  /** Adds a directory. A mode is an octal number such as {@code 0700}. */
  public TarWriter directory(String name, int mode) throws IOException {
    entry(name + "/", '5', mode, 0, Instant.now(), "");
    return this;
  }

  /** Adds a file that was modified now. */
  public TarWriter file(String name, int mode, byte[] content) throws IOException {
    entry(name, '0', mode, content.length, Instant.now(), "");
    out.write(content);
    pad(content.length);
    return this;
  }

  /**
   * Adds a file of the next {@code size} bytes of a stream.
   *
   * @throws EOFException if the stream ends sooner; the archive is then of no use
   */
  public TarWriter file(String name, int mode, Instant modified, long size, InputStream content)
      throws IOException {
    entry(name, '0', mode, size, modified, "");
    for (long left = size; left > 0; ) {
      int count = content.read(buffer, 0, (int) Math.min(buffer.length, left));
      if (count < 0) {
        throw new EOFException(name + " ended " + left + " bytes early");
      }
      out.write(buffer, 0, count);
      left -= count;
    }
    pad(size);
    return this;
  }

  /** Adds a symbolic link. */
  public TarWriter symlink(String name, String target) throws IOException {
    entry(name, '2', 0777, 0, Instant.now(), target);
    return this;
  }

  /** Ends the archive and flushes the stream. */
  public void finish() throws IOException {
    out.write(new byte[2 * BLOCK]);
    out.flush();
  }

  private void entry(String name, char type, int mode, long size, Instant modified, String target)
      throws IOException {
    byte[] nameBytes = name.getBytes(UTF_8);
    byte[] targetBytes = target.getBytes(UTF_8);
    overflow('K', targetBytes);
    overflow('L', nameBytes);
    header(nameBytes, type, mode, size, Math.max(1, modified.getEpochSecond()), targetBytes);
  }

  /** Writes text that is too long for its field as a record ahead of the header. */
  private void overflow(char type, byte[] text) throws IOException {
    if (text.length >= NAME_BYTES) {
      header("././@LongLink".getBytes(US_ASCII), type, 0644, text.length + 1, 0, new byte[0]);
      out.write(text);
      out.write(0);
      pad(text.length + 1);
    }
  }

  private void header(byte[] name, char type, int mode, long size, long seconds, byte[] target)
      throws IOException {
    byte[] header = new byte[BLOCK];
    System.arraycopy(name, 0, header, 0, Math.min(name.length, NAME_BYTES));
    number(header, 100, 8, mode);
    number(header, 108, 8, 0);
    number(header, 116, 8, 0);
    number(header, 124, 12, size);
    number(header, 136, 12, seconds);
    header[156] = (byte) type;
    System.arraycopy(target, 0, header, 157, Math.min(target.length, NAME_BYTES));
    System.arraycopy("ustar  ".getBytes(US_ASCII), 0, header, 257, 7);
    Arrays.fill(header, 148, 156, (byte) ' ');
    int checksum = 0;
    for (byte value : header) {
      checksum += value & 0xff;
    }
    number(header, 148, 7, checksum);
    out.write(header);
  }

  /** Writes octal digits and a NUL, or base 256 where they do not fit, as from 8 GiB on. */
  private static void number(byte[] header, int offset, int width, long value) {
    boolean octal = value >> (3 * (width - 1)) == 0;
    long rest = value;
    for (int at = offset + width - (octal ? 2 : 1); at >= offset; at--) {
      header[at] = (byte) (octal ? '0' + (rest & 7) : rest);
      rest >>= octal ? 3 : 8;
    }
    if (octal) {
      header[offset + width - 1] = 0;
    } else {
      header[offset] = (byte) 0x80;
    }
  }

  private void pad(long size) throws IOException {
    out.write(new byte[(int) (-size & (BLOCK - 1))]);
  }
}
