package dev.berth.jvm.internal.code;

import java.io.IOException;
import java.io.ObjectOutputStream;
import java.io.OutputStream;
import java.lang.invoke.SerializedLambda;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Writes objects, and notes what kinds they are. */
final class TaskOutput extends ObjectOutputStream {
  private final Contents contents = new Contents();

  TaskOutput(OutputStream out) throws IOException {
    super(out);
    enableReplaceObject(true);
  }

  Contents contents() {
    return contents;
  }

  /** Writes a variable's value or, with no variable, the task. Refuses what cannot be written. */
  void write(@Nullable Variable variable, @Nullable Object value) {
    try {
      writeObject(value);
    } catch (IOException | RuntimeException | StackOverflowError failure) {
      throw Refusals.unwritable(variable, value, failure);
    }
  }

  @Override
  protected void annotateClass(Class<?> type) {
    Class<?> element = type;
    while (element.isArray()) {
      element = element.getComponentType();
    }
    if (element.getClassLoader() != null) {
      contents.classes().add(element);
    }
  }

  @Override
  protected void annotateProxyClass(Class<?> type) {
    List.of(type.getInterfaces()).forEach(this::annotateClass);
  }

  @Override
  protected Object replaceObject(Object object) {
    if (object instanceof SerializedLambda lambda) {
      contents.lambdas().add(new Contents.Lambda(lambda));
    } else if (object != null && object.getClass().getClassLoader() != null) {
      contents.instances().add(object.getClass());
    }
    return object;
  }
}
