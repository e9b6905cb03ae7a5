package dev.berth.jvm.internal.code;

import dev.berth.jvm.internal.code.ClassFile.Method;
import dev.berth.jvm.internal.code.ClassFile.Use;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Finds the JShell variables that the objects in a stream can read. They are static fields, so no
 * lambda captures them. It goes by method, since a snippet also names what its lambda never uses.
 */
final class VariableFinder {
  /** JShell compiles code that uses an undefined name into a method that throws this. */
  private static final String UNRESOLVED = "jdk.jshell.spi.SPIResolutionException";

  private record Parsed(Class<?> type, ClassFile file) {}

  private record Reached(Parsed owner, Method method) {}

  private final Map<String, Parsed> classes = new HashMap<>();
  private final Set<Class<?>> initialized = new HashSet<>();
  private final Set<String> seen = new HashSet<>();
  private final Deque<Reached> waiting = new ArrayDeque<>();
  private final Map<Field, Variable> variables = new LinkedHashMap<>();

  private final boolean initializersOnly;

  private VariableFinder(Collection<LocalClass> loose, boolean initializersOnly) {
    this.initializersOnly = initializersOnly;
    for (LocalClass local : loose) {
      if (JShellNames.isJShell(local.type())) {
        classes.put(local.type().getName(), new Parsed(local.type(), local.file()));
      }
    }
  }

  static List<Variable> find(Contents contents, Collection<LocalClass> loose) {
    VariableFinder finder = new VariableFinder(loose, false);
    for (Class<?> type : contents.roots()) {
      List<Parsed> types = finder.withSupertypes(type.getName());
      finder.initialize(types);
      if (contents.classes().contains(type) && !contents.onlyCaptures(type)) {
        finder.create(types);
      }
    }
    contents.lambdas().forEach(lambda -> finder.follow(lambda.target(), ""));
    List<Variable> found = finder.walk();
    // This walk is for its refusals.
    readByInitializers(finder.initialized, loose);
    return found;
  }

  /** Returns the variables that the static initializers of these classes read. */
  static List<Variable> readByInitializers(Set<Class<?>> types, Collection<LocalClass> loose) {
    VariableFinder finder = new VariableFinder(loose, true);
    types.forEach(type -> finder.initialize(finder.withSupertypes(type.getName())));
    return finder.walk();
  }

  private List<Variable> walk() {
    while (!waiting.isEmpty()) {
      Reached next = waiting.remove();
      String reader = describe(next);
      next.owner().file().uses(next.method()).forEach(use -> follow(use, reader));
    }
    return List.copyOf(variables.values());
  }

  private void follow(Use use, String reader) {
    if (use.owner().equals(UNRESOLVED)) {
      throw new IllegalArgumentException(
          "The task uses "
              + (reader.isEmpty() ? "a snippet" : reader)
              + ", which refers to something that is not declared yet. Declare that first;"
              + " /methods and /types show what is missing.");
    }
    List<Parsed> types = withSupertypes(use.owner());
    initialize(types);
    switch (use.action()) {
      case CREATE -> create(initializersOnly ? List.of() : types);
      case CALL -> types.forEach(type -> reach(type, use.name(), use.descriptor()));
      case READ -> read(types, use.name(), reader);
      case WRITE -> write(types, use.name(), reader);
    }
  }

  /** The old value makes no difference to code that only assigns. */
  private void write(List<Parsed> types, String name, String writer) {
    if (initializersOnly
        && !types.isEmpty()
        && types.get(0).type().getNestHost().equals(types.get(0).type())) {
      throw new IllegalArgumentException(
          "A static initializer sets the JShell variable %s%s. On the node it would run again, and undo the present value. Set the variable in a snippet of its own."
              .formatted(name, writer.isEmpty() ? "" : " in " + writer));
    }
  }

  private void initialize(List<Parsed> types) {
    for (Parsed type : types) {
      initialized.add(type.type());
      reach(type, "<clinit>", "()V");
    }
  }

  /** Any method of an object may be called, also by code that is not walked. */
  private void create(List<Parsed> types) {
    for (Parsed type : types) {
      for (Method method : type.file().methods()) {
        if (!method.isStatic()) {
          reach(type, method);
        }
      }
    }
  }

  private void read(List<Parsed> types, String name, String reader) {
    for (Parsed type : types) {
      for (Field field : type.type().getDeclaredFields()) {
        if (field.getName().equals(name) && Modifier.isStatic(field.getModifiers())) {
          if (!Modifier.isFinal(field.getModifiers())) {
            field.setAccessible(true);
            variables.putIfAbsent(field, new Variable(field, reader));
          }
          return;
        }
      }
    }
  }

  private void reach(Parsed type, String name, String descriptor) {
    type.file().method(name, descriptor).ifPresent(method -> reach(type, method));
  }

  private void reach(Parsed type, Method method) {
    if (seen.add(type.type().getName() + "." + method.name() + method.descriptor())) {
      waiting.add(new Reached(type, method));
    }
  }

  /** Returns JShell's classes among a class and those above it, in the order of field lookup. */
  private List<Parsed> withSupertypes(String name) {
    List<Parsed> types = new ArrayList<>();
    Parsed start = classes.get(name);
    if (start != null) {
      addWithSupertypes(start.type(), types);
    }
    return types;
  }

  private void addWithSupertypes(@Nullable Class<?> type, List<Parsed> types) {
    Parsed parsed = type == null ? null : classes.get(type.getName());
    if (parsed != null && !types.contains(parsed)) {
      types.add(parsed);
      for (Class<?> implemented : parsed.type().getInterfaces()) {
        addWithSupertypes(implemented, types);
      }
      addWithSupertypes(parsed.type().getSuperclass(), types);
    }
  }

  /** Names a method as the user typed it, or by its class where the user gave it no name. */
  private static String describe(Reached reached) {
    Class<?> type = reached.owner().type();
    String name = reached.method().name();
    if (type.isAnonymousClass()) {
      return "";
    }
    return JShellNames.typed(
        name.startsWith("<") || name.contains("$")
            ? type.getName()
            : type.getName() + "." + name + "()");
  }
}
