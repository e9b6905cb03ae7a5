package dev.berth.jvm.internal.code;

import java.io.ByteArrayOutputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** Classes that travel one by one, such as JShell's. Immutable, and equal by content. */
public final class LooseClasses {
  private final byte[] bytes;
  private final int hash;

  /** Takes class files by their classes' names. */
  LooseClasses(Map<String, byte[]> classes) {
    ByteArrayOutputStream buffer = new ByteArrayOutputStream();
    try (DataOutputStream out = new DataOutputStream(buffer)) {
      for (Map.Entry<String, byte[]> entry : new TreeMap<>(classes).entrySet()) {
        write(out, entry.getKey().getBytes(StandardCharsets.UTF_8));
        write(out, entry.getValue());
      }
    } catch (IOException impossible) {
      throw new UncheckedIOException(impossible);
    }
    bytes = buffer.toByteArray();
    hash = Arrays.hashCode(bytes);
  }

  /** Returns the same bytes for the same classes, and none for none. */
  public byte[] toBytes() {
    return bytes.clone();
  }

  /** Returns a loader for what {@link #toBytes} gave. */
  public static ClassLoader loader(byte[] bytes, ClassLoader parent) {
    Map<String, byte[]> files = new HashMap<>();
    ByteBuffer in = ByteBuffer.wrap(bytes);
    while (in.hasRemaining()) {
      files.put(LocalClass.fileName(new String(read(in), StandardCharsets.UTF_8)), read(in));
    }
    return new LooseLoader(files, parent);
  }

  private static void write(DataOutputStream out, byte[] part) throws IOException {
    out.writeInt(part.length);
    out.write(part);
  }

  private static byte[] read(ByteBuffer in) {
    byte[] part = new byte[in.getInt()];
    in.get(part);
    return part;
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof LooseClasses that
        && hash == that.hash
        && Arrays.equals(bytes, that.bytes);
  }

  @Override
  public int hashCode() {
    return hash;
  }

  @Override
  public String toString() {
    return bytes.length + " bytes of classes";
  }
}
