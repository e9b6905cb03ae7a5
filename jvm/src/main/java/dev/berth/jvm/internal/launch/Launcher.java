package dev.berth.jvm.internal.launch;

import dev.berth.Cluster;
import dev.berth.Resources;
import dev.berth.jvm.internal.code.LocalCode;
import dev.berth.jvm.internal.code.PackedTask;
import dev.berth.jvm.internal.code.TaskPacker;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;

/** Gets a task ready to start on one cluster. Thread-safe. */
public final class Launcher {
  private static final Set<String> BERTHS_OWN =
      Set.of("-cp", "-classpath", "--class-path", "-p", "--module-path", "-jar", "-m", "--module");

  private final Cluster cluster;
  private final JavaFinder java;
  private final List<String> options;
  private final TaskPacker packer = new TaskPacker();

  public Launcher(Cluster cluster, JavaFinder java, List<String> options) {
    this.cluster = cluster;
    this.java = java;
    this.options = options;
  }

  /** Returns a user's option for the JVM, if it is one. */
  public static String checkOption(String option) {
    if (BERTHS_OWN.contains(option.split("[= ]", -1)[0])) {
      throw new IllegalArgumentException(
          "Leave out %s: a task gets this program's class path and module path.".formatted(option));
    }
    if (!option.startsWith("-") || option.matches("(?s)-[^D][^=:]* .*")) {
      throw new IllegalArgumentException(
          "\"%s\" is not one option of java. Give each as an argument of its own, with any value after '=', as in options(\"-Xmx8g\", \"--add-modules=java.sql\")."
              .formatted(option));
    }
    return option;
  }

  public PackedTask pack(Object task) {
    return packer.pack(task);
  }

  /** Sees to it that the cluster has the code, and a Java for it. */
  public RemoteCode push(LocalCode code) {
    // Java comes first, so that a task that is refused sends nothing.
    JavaFinder.Found found = java.atLeast(code.javaVersion());
    List<Path> entries = new ArrayList<>(code.classPath());
    entries.addAll(code.modulePath());
    List<String> stored = cluster.files().store(entries, path -> true);
    int split = code.classPath().size();
    return new RemoteCode(
        found,
        stored.subList(0, split),
        stored.subList(split, stored.size()),
        code.modules(),
        options);
  }

  /** Returns the size of the largest result that is read. */
  public long maxResult() {
    String amount = cluster.profile().setting("java.maxResult").orElseThrow();
    return Resources.none().memory(amount).memoryBytes().orElseThrow();
  }
}
