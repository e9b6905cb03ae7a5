package dev.berth.jvm.internal.wire;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;

/**
 * One version of the code, as a slot needs it.
 *
 * @param argv starts the slot's JVM, given one more argument
 * @param looseClasses those that are on no class path
 */
@SuppressWarnings("ArrayRecordComponent") // Nothing compares or prints it.
public record SlotSetup(List<String> argv, byte[] looseClasses) {
  public byte[] toBytes() {
    byte[] words = String.join("\0", argv).getBytes(UTF_8);
    return ByteBuffer.allocate(Integer.BYTES + words.length + looseClasses.length)
        .putInt(words.length)
        .put(words)
        .put(looseClasses)
        .array();
  }

  public static SlotSetup of(byte[] bytes) {
    int length = ByteBuffer.wrap(bytes).getInt();
    return new SlotSetup(
        List.of(new String(bytes, Integer.BYTES, length, UTF_8).split("\0", -1)),
        Arrays.copyOfRange(bytes, Integer.BYTES + length, bytes.length));
  }
}
