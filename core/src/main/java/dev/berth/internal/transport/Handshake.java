package dev.berth.internal.transport;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.util.concurrent.ThreadLocalRandom;

/** Hands code to a bash that reads standard input, and skips whatever start-up files print. */
final class Handshake {
  private static final int MOST_NOISE = 1 << 20;

  private final String marker = "berth-" + Long.toHexString(ThreadLocalRandom.current().nextLong());

  /**
   * Returns the bytes to send. Bash reads a compound command whole before it runs it, and reads no
   * further, so all that follows is the code's own input.
   */
  byte[] request(String before, String code) {
    return ("{\n" + before + "\necho " + marker + "\n" + code + "\nexit\n}\n").getBytes(UTF_8);
  }

  /** Reads up to and including the marker. */
  void skipNoise(InputStream input) throws IOException {
    ByteArrayOutputStream noise = new ByteArrayOutputStream();
    ByteArrayOutputStream line = new ByteArrayOutputStream();
    for (int next; (next = input.read()) >= 0 && noise.size() + line.size() < MOST_NOISE; ) {
      line.write(next);
      if (next == '\n') {
        if (line.toString(UTF_8).endsWith(marker + "\n")) {
          return;
        }
        line.writeTo(noise);
        line.reset();
      }
    }
    String said = (noise.toString(UTF_8) + line.toString(UTF_8)).strip();
    throw new IOException(said.substring(Math.max(0, said.length() - 1000)));
  }
}
