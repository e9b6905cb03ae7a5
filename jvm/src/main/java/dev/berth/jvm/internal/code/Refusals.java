package dev.berth.jvm.internal.code;

import java.io.Externalizable;
import java.io.NotSerializableException;
import java.io.Serializable;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** Says why a value cannot travel, and what to do about it. */
final class Refusals {
  private static final String AS_TASK =
      "Declare it as a dev.berth.jvm.Task and return a value, null if there is none:"
          + " Task<Void> task = () -> { work(); return null; };";

  /** JShell turns the anonymous class of a {@code var} into a class with this in its name. */
  private static final String ANONYMOUS = "$JShell$anonymous$";

  private Refusals() {}

  static void requireSerializable(Object task) {
    // These claim to be serializable, and hold a future that is not.
    if (task instanceof CompletableFuture.AsynchronousCompletionTask) {
      throw new IllegalArgumentException(
          "A CompletableFuture's function cannot be sent to the cluster. Submit it directly. "
              + AS_TASK);
    }
    if (!(task instanceof Serializable)) {
      throw new IllegalArgumentException(
          isLambda(task.getClass())
              ? "The task is a lambda that is not serializable, as a plain Callable or Runnable is"
                  + " not. "
                  + AS_TASK
              : "The task is "
                  + describe(task.getClass())
                  + ", which is not serializable. Have it implement dev.berth.jvm.Task, or submit"
                  + " a lambda of that type.");
    }
  }

  /** Refuses a class that Java writes without complaint and then cannot read. */
  static void requireConstructor(Class<?> type) {
    if (type.isArray() || type.isRecord()) {
      return;
    }
    boolean external = Externalizable.class.isAssignableFrom(type);
    Class<?> made = type;
    while (!external && Serializable.class.isAssignableFrom(made)) {
      made = made.getSuperclass();
    }
    if ((!external && losesFields(type, made))
        || Arrays.stream(made.getDeclaredConstructors())
            .filter(constructor -> constructor.getParameterCount() == 0)
            .map(constructor -> constructor.getModifiers())
            .noneMatch(
                access -> external ? Modifier.isPublic(access) : !Modifier.isPrivate(access))) {
      throw new IllegalArgumentException(
          "The task holds "
              + describe(type)
              + ", which could not be deserialized. "
              + (external
                  ? "Give it a public constructor without parameters."
                  : "Make its superclass " + JShellNames.typed(made.getName()) + " Serializable."));
    }
  }

  /** Java leaves out the fields of a superclass that is not serializable, without a word. */
  private static boolean losesFields(Class<?> type, Class<?> superclass) {
    return JShellNames.isJShell(superclass)
        && Arrays.stream(superclass.getDeclaredFields())
            .anyMatch(field -> (field.getModifiers() & (Modifier.STATIC | Modifier.TRANSIENT)) == 0)
        && Arrays.stream(type.getDeclaredMethods())
            .noneMatch(method -> method.getName().equals("writeObject"));
  }

  /** Explains the failure to write a variable's value or, with no variable, the task. */
  static IllegalArgumentException unwritable(
      @Nullable Variable variable, @Nullable Object value, Throwable failure) {
    String subject = variable == null ? "The task" : subject(variable) + ", but it";
    if (failure instanceof StackOverflowError) {
      return new IllegalArgumentException(
          subject
              + " holds objects that are linked too deeply to serialize. Keep a long chain in a"
              + " list or an array, or build it inside the task.");
    }
    Culprit culprit = failure instanceof NotSerializableException ? culprit(value) : null;
    if (culprit == null) {
      return new IllegalArgumentException(
          subject + " could not be serialized: " + failure, failure);
    }
    List<String> places = new ArrayList<>(culprit.places());
    Collections.reverse(places);
    return new IllegalArgumentException(
        subject
            + " holds "
            + describe(culprit.object().getClass())
            + ", which is not serializable"
            + (places.isEmpty() ? "" : ", in " + String.join(", in ", places))
            + ". "
            + mend(variable, culprit),
        failure);
  }

  private static @Nullable Culprit culprit(@Nullable Object value) {
    try {
      return value == null ? null : Culprit.in(value);
    } catch (RuntimeException | StackOverflowError other) {
      // The search runs the user's writeObject methods, and the first failure is the one to report.
      return null;
    }
  }

  private static String subject(Variable variable) {
    String type = JShellNames.typed(variable.field().getGenericType().getTypeName());
    return "The task uses the "
        + (variable.isTopLevel() ? "JShell variable " : "static field ")
        + variable.name()
        + (type.contains(ANONYMOUS) ? "" : " (" + type + ")")
        + (variable.reader().isEmpty() ? "" : " through " + variable.reader());
  }

  private static String mend(@Nullable Variable variable, Culprit culprit) {
    Class<?> type = culprit.object().getClass();
    if (culprit.isThis()) {
      return "A lambda captures `this` when it uses an instance field or method, and an inner class"
          + " holds it too. Copy the fields to local variables first, and make the methods static.";
    }
    if (isLambda(type)) {
      return "Write the lambda as a method, or cast it where it is made, as in"
          + " (Function<A, B> & Serializable) a -> b.";
    }
    String elsewhere =
        variable == null || variable.isTopLevel()
            ? "create it inside the task"
            : "make " + variable.name() + " final, so that the node creates its own";
    return LocalClass.isJdk(type) || type.getName().startsWith("dev.berth.")
        ? "Pass what it is made from, such as a string, and " + elsewhere + "."
        : "Have it implement java.io.Serializable, or " + elsewhere + ".";
  }

  private static String describe(Class<?> type) {
    if (isLambda(type)) {
      return withArticle(type.getInterfaces()[0]) + " lambda";
    }
    if (type.isAnonymousClass() || type.getName().contains(ANONYMOUS)) {
      Class<?>[] interfaces = type.getInterfaces();
      Class<?> base = interfaces.length > 0 ? interfaces[0] : type.getSuperclass();
      return "an anonymous " + JShellNames.typed(base.getName());
    }
    return withArticle(type);
  }

  private static String withArticle(Class<?> type) {
    String name = JShellNames.typed(type.getName());
    return (name.matches("(?i)[aeio].*") ? "an " : "a ") + name;
  }

  private static boolean isLambda(Class<?> type) {
    return type.isHidden() && type.getName().contains("$$Lambda");
  }
}
