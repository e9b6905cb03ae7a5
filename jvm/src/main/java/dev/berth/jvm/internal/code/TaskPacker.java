package dev.berth.jvm.internal.code;

import java.io.IOException;

/** Turns tasks into bytes, and back. Thread-safe. */
public final class TaskPacker {
  public PackedTask pack(Object task) {
    throw new UnsupportedOperationException();
  }

  /** Sets the variables that travelled with a task, and returns the task. */
  public static Object unpack(byte[] bytes, ClassLoader loader)
      throws IOException, ReflectiveOperationException {
    throw new UnsupportedOperationException();
  }
}
