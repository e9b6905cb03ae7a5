package dev.berth.jvm.internal.code;

import java.io.ByteArrayInputStream;
import java.io.DataInputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A class file's constants, as section 4.4 of the JVM specification has them. */
final class ConstantPool {
  static final int UTF8 = 1;
  static final int CLASS = 7;
  static final int METHOD_HANDLE = 15;
  static final int DYNAMIC = 17;
  static final int INVOKE_DYNAMIC = 18;

  private static final Pattern TYPE = Pattern.compile("L([^;:<>.()\\[]+)[;<]");

  private final ByteBuffer file;

  /** Where each constant starts. It is 0 for the slots that hold none. */
  private final int[] offsets;

  /** Reads the pool at the buffer's position, and moves past it. */
  ConstantPool(ByteBuffer file) {
    this.file = file;
    offsets = new int[file.getChar()];
    int index = 1;
    while (index < offsets.length) {
      offsets[index] = file.position();
      int tag = file.get();
      int size =
          switch (tag) {
            case UTF8 -> file.getChar();
            case CLASS, 8, 16, 19, 20 -> 2;
            case METHOD_HANDLE -> 3;
            case 3, 4, 9, 10, 11, 12, DYNAMIC, INVOKE_DYNAMIC -> 4;
            case 5, 6 -> 8;
            default -> throw new IllegalArgumentException("unknown constant tag " + tag);
          };
      file.position(file.position() + size);
      // A long or a double takes two slots.
      index += tag == 5 || tag == 6 ? 2 : 1;
    }
  }

  int tag(int index) {
    return offsets[index] == 0 ? 0 : file.get(offsets[index]);
  }

  /** Returns the first of the indexes that a constant holds. */
  int first(int index) {
    return file.getChar(offsets[index] + 1);
  }

  int second(int index) {
    return file.getChar(offsets[index] + 3);
  }

  int handleKind(int index) {
    return file.get(offsets[index] + 1);
  }

  int handleTarget(int index) {
    return file.getChar(offsets[index] + 2);
  }

  String text(int index) {
    try {
      return DataInputStream.readUTF(
          new DataInputStream(
              new ByteArrayInputStream(
                  file.array(), file.arrayOffset() + offsets[index] + 1, first(index) + 2)));
    } catch (IOException malformed) {
      throw new UncheckedIOException(malformed);
    }
  }

  /** Returns a class constant's name, with dots. */
  String className(int index) {
    return text(first(index)).replace('/', '.');
  }

  /**
   * Returns every class that is named here, also in descriptors, generic signatures and
   * annotations. A string that looks like a descriptor adds a name that no class has.
   */
  Set<String> classNames() {
    Set<String> names = new TreeSet<>();
    for (int index = 1; index < offsets.length; index++) {
      if (tag(index) == CLASS && !className(index).startsWith("[")) {
        names.add(className(index));
      } else if (tag(index) == UTF8) {
        String text = text(index);
        if (!text.isEmpty() && "(L[<".indexOf(text.charAt(0)) >= 0) {
          Matcher type = TYPE.matcher(text);
          while (type.find()) {
            names.add(type.group(1).replace('/', '.'));
          }
        }
      }
    }
    return names;
  }
}
