package dev.berth.internal.util;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.security.DigestOutputStream;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.HexFormat;

/** The first 128 bits of SHA-256, in hexadecimal. Stored names and ids depend on them. */
public final class Digests {
  public static final int LENGTH = 32;

  private Digests() {}

  public static MessageDigest start() {
    try {
      return MessageDigest.getInstance("SHA-256");
    } catch (NoSuchAlgorithmException e) {
      throw new IllegalStateException("Every JVM has SHA-256", e);
    }
  }

  public static String finish(MessageDigest digest) {
    return HexFormat.of().formatHex(digest.digest(), 0, LENGTH / 2);
  }

  /** Returns the digest of the next {@code length} bytes. */
  public static String of(InputStream in, long length) throws IOException {
    MessageDigest digest = start();
    Streams.copy(in, new DigestOutputStream(OutputStream.nullOutputStream(), digest), length);
    return finish(digest);
  }

  public static String of(CharSequence text) {
    return of(text.toString().getBytes(UTF_8));
  }

  public static String of(byte[] bytes) {
    MessageDigest digest = start();
    digest.update(bytes);
    return finish(digest);
  }
}
