package dev.berth.internal.util;

import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import org.apache.commons.io.IOUtils;

/** What the JDK's streams lack. */
public final class Streams {
  private Streams() {}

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
