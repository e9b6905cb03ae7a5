package dev.berth.internal.environment;

import dev.berth.Command;
import dev.berth.Environment;
import dev.berth.env.Conda;
import dev.berth.env.Venv;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * The folders of this machine that an environment installs. One build serves many snapshots, so a
 * variable of the command says where each folder is: {@code SNAPSHOT}, or {@code SNAPSHOT/./PATH}
 * for one below the top.
 */
public final class LocalFolders {
  /** The names of files that a build may compile or generate code from, for Java and Python. */
  public static final String SOURCES =
      "(?i).+\\.(c|cc|cpp|cxx|h|hh|hpp|hxx|inc|inl|tpp|cu|cuh|hip|pyx|pxd|pxi|rs|go|zig|s|asm|f|f77"
          + "|f90|f95|pyf|i|proto|fbs|capnp|g4|in|cmake)"
          + "|CMakeLists\\.txt|Makefile|meson\\.build|Cargo\\.(toml|lock)";

  private static final String PREFIX = "BERTH_PACKAGE_";

  private LocalFolders() {}

  /** Returns the folders of all layers, outermost first. */
  public static List<Path> of(Environment environment) {
    return environment.layers().stream().flatMap(layer -> ofLayer(layer).stream()).toList();
  }

  static List<Path> ofLayer(Environment layer) {
    if (layer instanceof Venv venv) {
      return venv.localFolders();
    }
    return layer instanceof Conda conda ? conda.localFolders() : List.of();
  }

  /** Returns the name of the variable for the folder at this index of {@link #of}. */
  public static String variable(int index) {
    return PREFIX + (index + 1);
  }

  /** Returns the variables that place the folders of a command's environment. */
  static Map<String, String> variables(Command command) {
    Map<String, String> found = new LinkedHashMap<>();
    int count = command.environment().map(environment -> of(environment).size()).orElse(0);
    for (int i = 0; i < count; i++) {
      found.put(variable(i), command.env().getOrDefault(variable(i), ""));
    }
    return found;
  }
}
