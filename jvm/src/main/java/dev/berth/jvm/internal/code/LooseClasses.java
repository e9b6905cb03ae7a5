package dev.berth.jvm.internal.code;

/** Classes that travel one by one, such as JShell's. Immutable, and equal by content. */
public final class LooseClasses {
  public byte[] toBytes() {
    throw new UnsupportedOperationException();
  }

  /** Returns a loader for what {@link #toBytes} gave. */
  public static ClassLoader loader(byte[] bytes, ClassLoader parent) {
    throw new UnsupportedOperationException();
  }
}
