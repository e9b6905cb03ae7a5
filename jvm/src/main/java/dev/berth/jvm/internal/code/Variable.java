package dev.berth.jvm.internal.code;

import java.lang.reflect.Field;
import org.jspecify.annotations.Nullable;

/**
 * A JShell variable, or a static field of a class that was typed into JShell.
 *
 * @param reader the method that reads it, or nothing if that is a snippet's own code
 */
record Variable(Field field, String reader) {
  String name() {
    return JShellNames.typed(field.getDeclaringClass().getName() + "." + field.getName());
  }

  boolean isTopLevel() {
    return field.getDeclaringClass().getNestHost().equals(field.getDeclaringClass());
  }

  @Nullable Object value() {
    try {
      return field.get(null);
    } catch (IllegalAccessException | LinkageError failure) {
      throw new IllegalArgumentException(
          "The task uses " + name() + ", whose class could not be initialized.", failure);
    }
  }
}
