package dev.berth.internal.text;

import static java.nio.charset.StandardCharsets.UTF_16BE;
import static java.nio.charset.StandardCharsets.UTF_16LE;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.Reader;
import java.io.Writer;
import java.nio.charset.Charset;
import java.util.Arrays;
import java.util.Optional;
import java.util.stream.Stream;

/** Decodes a text file in whichever way an editor saved it. */
public final class SavedText {
  private SavedText() {}

  /** Returns the text without a byte order mark. Line ends stay as they are. */
  public static String decode(byte[] bytes) {
    Charset charset = markedCharset(bytes).orElseGet(() -> unmarkedCharset(bytes));
    return new String(bytes, charset).replaceFirst("^\uFEFF+", "");
  }

  /** Returns the charset that a byte order mark names. Notepad and PowerShell write such marks. */
  public static Optional<Charset> markedCharset(byte[] bytes) {
    byte[] start = Arrays.copyOf(bytes, 3);
    return Stream.of(UTF_8, UTF_16LE, UTF_16BE)
        .filter(charset -> new String(start, charset).startsWith("\uFEFF"))
        .findFirst();
  }

  /**
   * Profiles and requirements may also be UTF-16 with no mark, or Windows-1252. A built environment
   * is named by the digest of the decoded text, so reading those another way would rebuild it.
   */
  private static Charset unmarkedCharset(byte[] bytes) {
    if (bytes.length >= 2 && (bytes[0] == 0 || bytes[1] == 0)) {
      return bytes[0] == 0 ? UTF_16BE : UTF_16LE;
    }
    try (Reader strict =
        new InputStreamReader(new ByteArrayInputStream(bytes), UTF_8.newDecoder())) {
      strict.transferTo(Writer.nullWriter());
      return UTF_8;
    } catch (IOException notUtf8) {
      return Charset.forName("windows-1252");
    }
  }
}
