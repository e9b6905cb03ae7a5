package dev.berth.jvm.internal.code;

import dev.berth.jvm.Task;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Deque;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** Finds the code that an object stream needs, and remembers it. Thread-safe. */
final class CodeFinder {
  /**
   * What a stream needs, and what that was worked out from.
   *
   * @param loaders children first
   * @param readFirst the variables that static initializers read while the stream is read
   */
  record Needs(
      LocalCode code,
      List<ClassLoader> loaders,
      List<Variable> variables,
      List<Variable> readFirst,
      List<ClassPath> paths,
      List<LocalClass> loose) {}

  private final Map<Contents, Needs> known = new ConcurrentHashMap<>();

  // These three are guarded by this.
  private final Map<ClassLoader, ClassPath> paths = new HashMap<>();
  private final Map<Class<?>, LocalClass> classes = new HashMap<>();
  private final Map<LocalCode, LocalCode> versions = new HashMap<>();

  /** Keeps {@code contents}, which must not change afterwards. */
  Needs needs(Contents contents) {
    Needs needs = known.get(contents);
    if (needs == null
        || !needs.paths().stream().allMatch(ClassPath::isCurrent)
        || !needs.loose().stream().allMatch(LocalClass::isCurrent)) {
      needs = find(contents);
      known.put(contents, needs);
    }
    return needs;
  }

  private synchronized Needs find(Contents contents) {
    if (isLoose(Task.class)) {
      throw new IllegalArgumentException(
          "Berth's own classes are in no jar or folder that it can upload, as happens in a jar of"
              + " jars or when they are unpacked in the working directory. Run with berth-jvm on"
              + " the class path or the module path, or from a shaded jar.");
    }
    contents.instances().forEach(Refusals::requireConstructor);
    Set<Class<?>> roots = contents.roots();
    roots.add(Task.class);
    roots.removeIf(LocalClass::isJdk);

    Map<ClassLoader, ClassPath> loaders = new LinkedHashMap<>();
    Map<String, LocalClass> loose = new LinkedHashMap<>();
    Set<Class<?>> seen = new LinkedHashSet<>(roots);
    Deque<Class<?>> waiting = new ArrayDeque<>(roots);
    int javaVersion = 17;
    while (!waiting.isEmpty()) {
      Class<?> type = waiting.remove();
      addParentsFirst(type.getClassLoader(), loaders);
      boolean isLoose = isLoose(type);
      if (isLoose || roots.contains(type)) {
        javaVersion = Math.max(javaVersion, ClassFile.javaVersion(local(type).bytes()));
      }
      if (isLoose) {
        LocalClass local = local(type);
        if (loose.put(type.getName(), local) != null) {
          throw new IllegalArgumentException(
              "The task uses two classes named "
                  + type.getName()
                  + ", from different class loaders. Make its objects again from one of them.");
        }
        for (Class<?> reference : local.references()) {
          if (!LocalClass.isJdk(reference) && seen.add(reference)) {
            waiting.add(reference);
          }
        }
      }
    }

    List<ClassPath> used = List.copyOf(loaders.values());
    List<LocalClass> looseClasses = List.copyOf(loose.values());
    List<ClassLoader> childrenFirst = new ArrayList<>(loaders.keySet());
    Collections.reverse(childrenFirst);
    return new Needs(
        versions.computeIfAbsent(code(used, looseClasses, javaVersion), code -> code),
        List.copyOf(childrenFirst),
        VariableFinder.find(contents, looseClasses),
        VariableFinder.readByInitializers(roots, looseClasses),
        used,
        looseClasses);
  }

  private static LocalCode code(List<ClassPath> paths, List<LocalClass> loose, int javaVersion) {
    Set<Path> classPath = new LinkedHashSet<>();
    SortedMap<String, Path> modules = new TreeMap<>();
    for (ClassPath path : paths) {
      classPath.addAll(path.entries());
      modules.putAll(path.modules());
    }
    Map<String, byte[]> files = new HashMap<>();
    loose.forEach(local -> files.put(local.type().getName(), local.bytes()));
    return new LocalCode(
        List.copyOf(classPath),
        List.copyOf(modules.values()),
        List.copyOf(modules.keySet()),
        new LooseClasses(files),
        javaVersion);
  }

  private void addParentsFirst(@Nullable ClassLoader loader, Map<ClassLoader, ClassPath> loaders) {
    if (loader != null
        && !loader.equals(ClassLoader.getPlatformClassLoader())
        && !loaders.containsKey(loader)) {
      addParentsFirst(loader.getParent(), loaders);
      loaders.put(loader, path(loader));
    }
  }

  private boolean isLoose(Class<?> type) {
    return type.getClassLoader() == null || !path(type.getClassLoader()).holds(type);
  }

  private ClassPath path(ClassLoader loader) {
    return paths.compute(
        loader, (key, old) -> old != null && old.isCurrent() ? old : new ClassPath(loader));
  }

  private LocalClass local(Class<?> type) {
    return classes.compute(
        type, (key, old) -> old != null && old.isCurrent() ? old : new LocalClass(type));
  }
}
