package dev.berth.jvm.internal.code;

import dev.berth.jvm.internal.code.CodeFinder.Needs;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InvalidObjectException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.lang.invoke.SerializedLambda;
import java.lang.reflect.Field;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Turns tasks into bytes, and back. Thread-safe.
 *
 * <p>The bytes are one object stream: a count, that many variables (class, field, value), and the
 * task.
 */
public final class TaskPacker {
  private record Value(Variable variable, @Nullable Object value, List<Variable> readFirst) {}

  private record Written(Needs needs, ByteArrayOutputStream bytes) {}

  private final CodeFinder finder = new CodeFinder();

  /**
   * Serializes a task, with the JShell variables that it can read. Tasks that need the same code
   * get the same {@link LocalCode} instance.
   *
   * @throws IllegalArgumentException if something that it needs cannot travel
   */
  public PackedTask pack(Object task) {
    Refusals.requireSerializable(task);
    try {
      Written written = write(List.of(), task);
      if (!written.needs().variables().isEmpty()) {
        Map<Field, Value> values = new LinkedHashMap<>();
        collect(written.needs().variables(), new HashSet<>(), values);
        Map<Field, Value> ordered = new LinkedHashMap<>();
        values.values().forEach(value -> place(value, values, new HashSet<>(), ordered));
        written = write(List.copyOf(ordered.values()), task);
      }
      Needs needs = written.needs();
      return new PackedTask(needs.code(), written.bytes().toByteArray(), needs.loaders());
    } catch (IOException impossible) {
      throw new UncheckedIOException(impossible);
    }
  }

  private Written write(List<Value> values, Object task) throws IOException {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream(1024);
    TaskOutput out = new TaskOutput(bytes);
    out.writeInt(values.size());
    for (Value value : values) {
      Field field = value.variable().field();
      out.writeUTF(field.getDeclaringClass().getName());
      out.writeUTF(field.getName());
      out.write(value.variable(), value.value());
    }
    out.write(null, task);
    out.flush();
    return new Written(finder.needs(out.contents()), bytes);
  }

  /**
   * Adds the variables' values, each after those that it can read. Reading a value on the node runs
   * static initializers and constructors, which must find theirs set.
   */
  private void collect(List<Variable> variables, Set<Field> seen, Map<Field, Value> values)
      throws IOException {
    for (Variable variable : variables) {
      if (seen.add(variable.field())) {
        Object value = variable.value();
        TaskOutput trial = new TaskOutput(OutputStream.nullOutputStream());
        trial.write(variable, value);
        if (!variable.isTopLevel()) {
          trial.contents().initialized().add(variable.field().getDeclaringClass());
        }
        Needs needs = finder.needs(trial.contents());
        collect(needs.variables(), seen, values);
        values.put(variable.field(), new Value(variable, value, needs.readFirst()));
      }
    }
  }

  /** Where values can read each other, what a static initializer reads must come first. */
  private static void place(
      Value value, Map<Field, Value> all, Set<Field> begun, Map<Field, Value> placed) {
    Variable variable = value.variable();
    if (placed.containsKey(variable.field())) {
      return;
    }
    if (begun.add(variable.field())) {
      for (Variable first : value.readFirst()) {
        place(Objects.requireNonNull(all.get(first.field())), all, begun, placed);
      }
      placed.put(variable.field(), value);
    } else if (variable.isTopLevel()) {
      throw new IllegalArgumentException(
          "The JShell variable %s holds an object whose class reads that variable in a static initializer, and would find null on the node. Read it in a method."
              .formatted(variable.name()));
    }
  }

  /**
   * Sets the variables that travelled with a task, and returns the task.
   *
   * @throws ClassNotFoundException with the name of a class that is missing here
   */
  public static Object unpack(byte[] bytes, ClassLoader loader)
      throws IOException, ReflectiveOperationException {
    LoaderInput in = new LoaderInput(new ByteArrayInputStream(bytes), List.of(loader));
    try {
      for (int count = in.readInt(); count > 0; count--) {
        Field field = Class.forName(in.readUTF(), false, loader).getDeclaredField(in.readUTF());
        field.setAccessible(true);
        field.set(null, in.readObject());
      }
      return in.readObject();
    } catch (IOException | RuntimeException | NoClassDefFoundError failure) {
      String missing = in.missingClass().orElseGet(() -> missingClass(failure));
      if (!missing.isEmpty()) {
        throw new ClassNotFoundException(missing, failure);
      }
      if (failure instanceof ClassCastException
          && String.valueOf(failure.getMessage()).contains(SerializedLambda.class.getName())) {
        InvalidObjectException cycle =
            new InvalidObjectException(
                "The task has a lambda that is kept in an object that it captures, and Java cannot"
                    + " deserialize that. Make that field transient, or use a class for the"
                    + " lambda.");
        cycle.initCause(failure);
        throw cycle;
      }
      throw failure;
    }
  }

  /** Returns the class whose absence is behind a failure, or nothing. */
  private static String missingClass(Throwable failure) {
    for (Throwable cause = failure; cause != null; cause = cause.getCause()) {
      if (cause instanceof ClassNotFoundException && cause.getMessage() != null) {
        return cause.getMessage();
      }
    }
    return "";
  }
}
