package dev.berth.jvm.internal.launch;

import dev.berth.Command;
import dev.berth.spi.Script;
import java.util.ArrayList;
import java.util.List;

/** Code that is on the cluster, and the commands that start it. */
public final class RemoteCode {
  private static final Script SCRIPT = Script.read(RemoteCode.class.getResourceAsStream("java.sh"));

  /** Berth's own programs stay small, and the JVM keeps its words off their standard output. */
  private static final List<String> FOR_HELPERS =
      List.of(
          "-Xms8m",
          "-XX:+UseSerialGC",
          "-XX:TieredStopAtLevel=1",
          "-XX:-UsePerfData",
          "-XX:+DisplayVMOutputToStderr",
          "-Xlog:disable");

  private final JavaFinder.Found java;
  private final List<String> classPath;
  private final List<String> modulePath;
  private final List<String> modules;
  private final List<String> options;

  RemoteCode(
      JavaFinder.Found java,
      List<String> classPath,
      List<String> modulePath,
      List<String> modules,
      List<String> options) {
    this.java = java;
    this.classPath = classPath;
    this.modulePath = modulePath;
    this.modules = modules;
    this.options = options;
  }

  /** Returns the command for a JVM that runs the user's code. */
  public Command forTasks(Class<?> main, String... arguments) {
    return command(options, main, arguments);
  }

  /** Returns the command for one of Berth's own programs. */
  public Command forHelper(Class<?> main, String... arguments) {
    return command(FOR_HELPERS, main, arguments);
  }

  private Command command(List<String> options, Class<?> main, String... arguments) {
    List<String> words = new ArrayList<>(List.of("/bin/sh", "-c", SCRIPT.text(), "berth-java"));
    words.addAll(
        List.of(java.program(), String.join(":", classPath), String.join(":", modulePath)));
    if (!modules.isEmpty()) {
      words.add("--add-modules=" + String.join(",", modules));
    }
    words.addAll(options);
    words.add(main.getName());
    words.addAll(List.of(arguments));
    Command command = Command.of(words);
    return java.environment().map(command::in).orElse(command);
  }
}
