package dev.berth.jvm.internal.code;

import java.io.IOException;
import java.io.NotSerializableException;
import java.io.ObjectOutputStream;
import java.io.OutputStream;
import java.io.Serializable;
import java.lang.invoke.MethodHandleInfo;
import java.lang.invoke.MethodType;
import java.lang.invoke.SerializedLambda;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * An object that is not serializable, and the way to it. Java's exception gives only its class.
 *
 * @param places where it is, from the outside in
 * @param isThis whether it is held as the {@code this} of a lambda or an inner class
 */
record Culprit(Object object, List<String> places, boolean isThis) {
  private static final int MAX_PLACES = 8;

  private record Part(String place, @Nullable Object value, boolean isThis) {}

  /** Goes down into whichever part fails when it is written alone. Returns null if none does. */
  static @Nullable Culprit in(Object root) {
    Set<Object> above = Collections.newSetFromMap(new IdentityHashMap<>());
    Trial trial = Trial.of(root, above);
    Object holder = root;
    List<String> places = new ArrayList<>();
    boolean isThis = false;
    search:
    while (holder instanceof Serializable && places.size() < MAX_PLACES) {
      above.add(holder);
      for (Part part : parts(holder, trial.first)) {
        Trial inner = Trial.of(part.value(), above);
        if (part.value() != null && inner.failed) {
          places.add(part.place());
          isThis = part.isThis();
          holder = part.value();
          trial = inner;
          continue search;
        }
      }
      break;
    }
    return trial.failed && trial.unserializable != null
        ? new Culprit(trial.unserializable, places, isThis && !(holder instanceof Serializable))
        : null;
  }

  private static List<Part> parts(Object holder, @Nullable Object written) {
    if (written instanceof SerializedLambda lambda) {
      return captured(lambda, holder.getClass().getClassLoader());
    }
    Stream<?> elements = Stream.empty();
    if (holder instanceof Object[] array) {
      elements = Arrays.stream(array);
    } else if (holder instanceof Collection<?> collection) {
      elements = collection.stream();
    } else if (holder instanceof Map<?, ?> map) {
      elements = Stream.concat(map.keySet().stream(), map.values().stream());
    }
    List<Part> parts = fields(holder);
    elements.forEach(element -> parts.add(new Part("an element", element, false)));
    return parts;
  }

  private static List<Part> fields(Object holder) {
    List<Part> parts = new ArrayList<>();
    for (Class<?> type = holder.getClass();
        type != null && Serializable.class.isAssignableFrom(type);
        type = type.getSuperclass()) {
      for (Field field : type.getDeclaredFields()) {
        if ((field.getModifiers() & (Modifier.STATIC | Modifier.TRANSIENT)) == 0
            && field.trySetAccessible()) {
          try {
            parts.add(
                new Part(place(field), field.get(holder), field.getName().startsWith("this$")));
          } catch (IllegalAccessException impossible) {
            throw new IllegalStateException(impossible);
          }
        }
      }
    }
    return parts;
  }

  private static String place(Field field) {
    String name = field.getName();
    String owner = JShellNames.typed(field.getDeclaringClass().getName());
    if (name.startsWith("this$")) {
      return "the object around the inner class " + owner;
    }
    return name.startsWith("val$")
        ? "the captured variable " + name.substring("val$".length())
        : "the field " + owner + "." + name;
  }

  private static List<Part> captured(SerializedLambda lambda, @Nullable ClassLoader loader) {
    int kind = lambda.getImplMethodKind();
    boolean hasReceiver =
        kind != MethodHandleInfo.REF_invokeStatic && kind != MethodHandleInfo.REF_newInvokeSpecial;
    List<String> names = parameterNames(lambda, hasReceiver, loader);
    List<Part> parts = new ArrayList<>();
    for (int i = 0; i < lambda.getCapturedArgCount(); i++) {
      int parameter = hasReceiver ? i - 1 : i;
      boolean isThis = parameter < 0 && lambda.getImplMethodName().startsWith("lambda$");
      String place;
      if (parameter < 0) {
        place =
            isThis ? "the captured `this`" : "the object before ::" + lambda.getImplMethodName();
      } else if (parameter < names.size()) {
        place = "the captured variable " + names.get(parameter);
      } else {
        place = "a captured local variable";
      }
      parts.add(new Part(place, lambda.getCapturedArg(i), isThis));
    }
    return parts;
  }

  /** Returns the names of the first parameters of a lambda's method, as far as javac kept them. */
  private static List<String> parameterNames(
      SerializedLambda lambda, boolean hasReceiver, @Nullable ClassLoader loader) {
    ClassFile.Use target = new Contents.Lambda(lambda).target();
    List<String> names = new ArrayList<>();
    try {
      Map<Integer, String> bySlot =
          new LocalClass(Class.forName(target.owner(), false, loader))
              .file()
              .method(target.name(), target.descriptor())
              .map(ClassFile.Method::parameters)
              .orElse(Map.of());
      int slot = hasReceiver ? 1 : 0;
      for (Class<?> type :
          MethodType.fromMethodDescriptorString(target.descriptor(), loader).parameterList()) {
        String name = bySlot.get(slot);
        if (name == null) {
          break;
        }
        names.add(name);
        slot += type == long.class || type == double.class ? 2 : 1;
      }
    } catch (ClassNotFoundException | IllegalArgumentException | TypeNotPresentException unknown) {
      // The refusal still gives the value's type.
    }
    return names;
  }

  /** Writes an object to nowhere, without the objects that hold it. */
  private static final class Trial extends ObjectOutputStream {
    private final Set<Object> above;
    private @Nullable Object first;
    private @Nullable Object unserializable;
    private boolean failed;

    private Trial(Set<Object> above) throws IOException {
      super(OutputStream.nullOutputStream());
      this.above = above;
      enableReplaceObject(true);
    }

    static Trial of(@Nullable Object value, Set<Object> above) {
      try {
        Trial trial = new Trial(above);
        try {
          trial.writeObject(value);
        } catch (NotSerializableException expected) {
          trial.failed = true;
        }
        return trial;
      } catch (IOException other) {
        throw new IllegalStateException(other);
      }
    }

    @Override
    protected @Nullable Object replaceObject(Object object) {
      if (first == null) {
        first = object;
      }
      if (!(object instanceof Serializable)) {
        unserializable = object;
      }
      return above.contains(object) ? null : object;
    }
  }
}
