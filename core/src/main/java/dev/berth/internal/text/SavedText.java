package dev.berth.internal.text;

import static java.nio.charset.StandardCharsets.UTF_16BE;
import static java.nio.charset.StandardCharsets.UTF_16LE;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.nio.CharBuffer;
import java.nio.charset.Charset;
import java.nio.charset.CharsetDecoder;
import java.nio.charset.CoderResult;

/** Decodes a text file in whichever way an editor saved it. */
public final class SavedText {
  private SavedText() {}

  /** Returns the text without a byte order mark. Line ends stay as they are. */
  public static String decode(byte[] bytes) {
    return new String(bytes, charsetOf(bytes)).replaceFirst("^\uFEFF+", "");
  }

  private static Charset charsetOf(byte[] bytes) {
    if (bytes.length >= 2) {
      int first = bytes[0] & 0xff;
      int second = bytes[1] & 0xff;
      if ((first == 0xff && second == 0xfe) || (first != 0 && second == 0)) {
        return UTF_16LE;
      }
      if ((first == 0xfe && second == 0xff) || (first == 0 && second != 0)) {
        return UTF_16BE;
      }
    }
    return isUtf8(bytes) ? UTF_8 : Charset.forName("windows-1252");
  }

  /** Decodes a piece at a time, since all of it as chars would take twice the file's size. */
  private static boolean isUtf8(byte[] bytes) {
    CharsetDecoder decoder = UTF_8.newDecoder();
    ByteBuffer rest = ByteBuffer.wrap(bytes);
    CharBuffer piece = CharBuffer.allocate(8192);
    CoderResult result;
    do {
      result = decoder.decode(rest, piece.clear(), true);
    } while (result.isOverflow());
    return !result.isError();
  }
}
