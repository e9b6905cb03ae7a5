package dev.berth.jvm.internal.pool;

import java.util.Arrays;

/**
 * Bytes that are kept as their difference from a model. Tasks from one lambda differ only in the
 * few bytes that they capture, and a pool may hold 100,000 of them.
 */
final class SharedBytes {
  private final byte[] model;
  private final int head;
  private final int tail;
  private final byte[] middle;

  private SharedBytes(byte[] model, int head, int tail, byte[] middle) {
    this.model = model;
    this.head = head;
    this.tail = tail;
    this.middle = middle;
  }

  static SharedBytes of(byte[] bytes) {
    return new SharedBytes(bytes, bytes.length, 0, new byte[0]);
  }

  /**
   * Returns other bytes with this one's model, or as a model of their own if they are unlike it.
   */
  SharedBytes share(byte[] bytes) {
    int differs = Arrays.mismatch(bytes, model);
    int start = differs < 0 ? bytes.length : differs;
    int most = Math.min(bytes.length, model.length) - start;
    int end = 0;
    while (end < most && bytes[bytes.length - 1 - end] == model[model.length - 1 - end]) {
      end++;
    }
    return 2L * (start + end) < Math.max(bytes.length, model.length)
        ? of(bytes)
        : new SharedBytes(model, start, end, Arrays.copyOfRange(bytes, start, bytes.length - end));
  }

  int length() {
    return head + middle.length + tail;
  }

  byte[] toBytes() {
    byte[] bytes = Arrays.copyOf(model, length());
    System.arraycopy(middle, 0, bytes, head, middle.length);
    System.arraycopy(model, model.length - tail, bytes, bytes.length - tail, tail);
    return bytes;
  }
}
