package dev.berth.jvm.internal.code;

import java.util.regex.Pattern;

/** JShell wraps each snippet in a class, whose name means nothing to the user. */
final class JShellNames {
  private static final Pattern WRAPPER = Pattern.compile("REPL\\.\\$JShell\\$\\d+[A-Z]*[$.]?");

  private JShellNames() {}

  /** Tells whether this is a wrapper, or a class that was typed into JShell. */
  static boolean isJShell(Class<?> type) {
    return type.getName().startsWith("REPL.$JShell$");
  }

  /** Returns a class's or a member's name as the user typed it. A wrapper's own is empty. */
  static String typed(String name) {
    return WRAPPER.matcher(name).replaceAll("");
  }
}
