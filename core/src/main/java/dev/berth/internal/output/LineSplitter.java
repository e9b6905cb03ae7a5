package dev.berth.internal.output;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayOutputStream;
import java.util.function.Consumer;

/** Splits bytes that arrive in chunks of any size into lines, at LF, CR and CRLF. */
final class LineSplitter {
  private static final int LONGEST = 1 << 20;

  private final Consumer<String> lines;
  private final ByteArrayOutputStream line = new ByteArrayOutputStream();
  private boolean endedByReturn;

  LineSplitter(Consumer<String> lines) {
    this.lines = lines;
  }

  void accept(byte[] bytes) {
    int start = 0;
    for (int i = 0; i < bytes.length; i++) {
      byte next = bytes[i];
      if (next == '\n' || next == '\r') {
        line.write(bytes, start, i - start);
        start = i + 1;
        // Neither the CR that starts a progress bar nor the LF of a CRLF makes an empty line.
        boolean isLine = line.size() > 0 || (next == '\n' && !endedByReturn);
        endedByReturn = next == '\r' && (isLine || endedByReturn);
        if (isLine) {
          emit();
        }
      } else if (line.size() + i - start >= LONGEST
          && (startsCharacter(next) || line.size() + i - start >= LONGEST + 4)) {
        line.write(bytes, start, i - start);
        start = i;
        emit();
      }
    }
    line.write(bytes, start, bytes.length - start);
  }

  /** Passes on a last line that has no line break. */
  void finish() {
    if (line.size() > 0) {
      emit();
    }
  }

  private void emit() {
    String text = line.toString(UTF_8);
    line.reset();
    lines.accept(text);
  }

  static boolean startsCharacter(byte value) {
    return (value & 0xC0) != 0x80;
  }
}
