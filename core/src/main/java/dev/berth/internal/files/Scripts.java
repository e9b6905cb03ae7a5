package dev.berth.internal.files;

import dev.berth.spi.Script;
import java.io.InputStream;
import java.io.SequenceInputStream;
import java.util.Objects;

/** Loads this package's scripts, each behind the functions that they share. */
final class Scripts {
  private Scripts() {}

  static Script load(String name) {
    return Script.read(new SequenceInputStream(open("common.sh"), open(name)));
  }

  private static InputStream open(String name) {
    return Objects.requireNonNull(Scripts.class.getResourceAsStream(name), name);
  }
}
