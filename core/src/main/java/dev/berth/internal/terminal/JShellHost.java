package dev.berth.internal.terminal;

import java.util.Arrays;

/** Detects JShell from inside the separate JVM in which it runs snippets. */
public final class JShellHost {
  private static final String PACKAGE = "jdk.jshell.execution.";

  private JShellHost() {}

  public static boolean isPresent() {
    return System.getProperty("sun.java.command", "").startsWith(PACKAGE);
  }

  /** Tells whether a snippet is running. At other times the terminal belongs to JShell's prompt. */
  static boolean runsSnippet() {
    return Thread.getAllStackTraces().values().stream()
        .flatMap(Arrays::stream)
        .anyMatch(
            frame ->
                frame.getClassName().startsWith(PACKAGE) && frame.getMethodName().equals("invoke"));
  }
}
