package dev.berth.internal.text;

import static java.nio.charset.StandardCharsets.UTF_16BE;
import static java.nio.charset.StandardCharsets.UTF_16LE;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.nio.charset.Charset;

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
    try {
      UTF_8.newDecoder().decode(ByteBuffer.wrap(bytes));
      return UTF_8;
    } catch (CharacterCodingException notUtf8) {
      return Charset.forName("windows-1252");
    }
  }
}
