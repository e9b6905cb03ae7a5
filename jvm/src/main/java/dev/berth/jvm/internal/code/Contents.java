package dev.berth.jvm.internal.code;

import java.lang.invoke.SerializedLambda;
import java.util.LinkedHashSet;
import java.util.Set;

/**
 * The kinds of thing in an object stream, which decide what code it needs.
 *
 * @param classes all that it names, but for the boot loader's
 * @param instances the classes of which it holds objects
 * @param initialized further classes that are initialized when it is read
 */
record Contents(
    Set<Class<?>> classes,
    Set<Class<?>> instances,
    Set<Class<?>> initialized,
    Set<Lambda> lambdas) {
  /** A lambda or a method reference: the class that made it, and the method that it calls. */
  record Lambda(String capturingClass, ClassFile.Use target) {
    Lambda(SerializedLambda lambda) {
      this(
          lambda.getCapturingClass().replace('/', '.'),
          new ClassFile.Use(
              ClassFile.action(lambda.getImplMethodKind()),
              lambda.getImplClass().replace('/', '.'),
              lambda.getImplMethodName(),
              lambda.getImplMethodSignature()));
    }
  }

  Contents() {
    this(
        new LinkedHashSet<>(), new LinkedHashSet<>(), new LinkedHashSet<>(), new LinkedHashSet<>());
  }

  /** Returns the classes that it names, and those of the methods that its lambdas call. */
  Set<Class<?>> roots() {
    Set<Class<?>> roots = new LinkedHashSet<>(classes);
    roots.addAll(initialized);
    for (Lambda lambda : lambdas) {
      for (Class<?> type : classes) {
        if (type.getName().equals(lambda.capturingClass())) {
          try {
            roots.add(Class.forName(lambda.target().owner(), false, type.getClassLoader()));
          } catch (ClassNotFoundException namesake) {
            // The lambda came from another loader's class of that name.
          }
        }
      }
    }
    return roots;
  }

  /** Tells whether a class is here for nothing but having made a lambda. */
  boolean onlyCaptures(Class<?> type) {
    return !instances.contains(type)
        && lambdas.stream().anyMatch(lambda -> lambda.capturingClass().equals(type.getName()));
  }
}
