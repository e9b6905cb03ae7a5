package dev.berth.internal.util;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.util.List;
import org.apache.commons.io.IOUtils;

/** Copies and writes what transfers send. */
public final class Streams {
  private Streams() {}

  /** Writes each text with a NUL after it, for a script to read. */
  public static void writeFields(OutputStream out, List<String> fields) throws IOException {
    for (String field : fields) {
      out.write((field + "\0").getBytes(UTF_8));
    }
  }

  /**
   * Copies an exact number of bytes.
   *
   * @throws EOFException if there are fewer; those are copied
   */
  public static void copy(InputStream in, OutputStream out, long length) throws IOException {
    byte[] buffer = new byte[(int) Math.min(1 << 16, length)];
    long left = length - IOUtils.copyLarge(in, out, 0, length, buffer);
    if (left > 0) {
      throw new EOFException("A file ended " + left + " bytes early");
    }
  }
}
