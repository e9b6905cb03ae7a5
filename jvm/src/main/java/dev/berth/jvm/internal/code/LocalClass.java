package dev.berth.jvm.internal.code;

import java.io.FileNotFoundException;
import java.io.IOException;
import java.io.InputStream;
import java.net.URL;
import java.net.URLClassLoader;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A class of this JVM, and its class file as it was when this was made. */
final class LocalClass {
  private final Class<?> type;
  private final byte[] bytes;

  /** Where JShell serves the bytes. Asking by name would first search the disk each time. */
  private final @Nullable URL served;

  LocalClass(Class<?> type) {
    this.type = type;
    served =
        JShellNames.isJShell(type) && type.getClassLoader() instanceof URLClassLoader loader
            ? loader.findResource(fileName(type.getName()))
            : null;
    bytes = read();
  }

  static String fileName(String className) {
    return className.replace('.', '/') + ".class";
  }

  /** Tells whether the node's own Java has this class, or makes it. */
  static boolean isJdk(Class<?> type) {
    ClassLoader loader = type.getClassLoader();
    return loader == null
        || loader.equals(ClassLoader.getPlatformClassLoader())
        || (ModuleLayer.boot().equals(type.getModule().getLayer())
            && type.getModule().getName().startsWith("jdk."));
  }

  Class<?> type() {
    return type;
  }

  byte[] bytes() {
    return bytes;
  }

  ClassFile file() {
    try {
      return new ClassFile(bytes);
    } catch (RuntimeException malformed) {
      throw new IllegalArgumentException(
          "Berth cannot read the class file of "
              + type.getName()
              + " to see what it needs. Put the class in a jar on the class path.",
          malformed);
    }
  }

  /** Tells whether the bytes still hold, since JShell redefines a class under its old name. */
  boolean isCurrent() {
    return !JShellNames.isJShell(type) || Arrays.equals(bytes, read());
  }

  /** Returns the classes that the class file names, none of which is initialized by this. */
  List<Class<?>> references() {
    List<Class<?>> references = new ArrayList<>();
    for (String name : file().classNames()) {
      try {
        references.add(Class.forName(name, false, type.getClassLoader()));
      } catch (ClassNotFoundException | LinkageError absent) {
        // This JVM does without it, so the node can too.
      }
    }
    return references;
  }

  private byte[] read() {
    String name = fileName(type.getName());
    try (InputStream in =
        served != null ? served.openStream() : type.getResourceAsStream("/" + name)) {
      if (in == null) {
        throw new FileNotFoundException(name);
      }
      return in.readAllBytes();
    } catch (IOException missing) {
      throw new IllegalArgumentException(
          "The task needs the class "
              + type.getName()
              + ", but its loader has no class file for it, as happens with classes that are"
              + " generated at run time. Use a compiled class, or generate this one inside the"
              + " task.",
          missing);
    }
  }
}
