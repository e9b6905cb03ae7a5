package dev.berth.internal.transport;

import dev.berth.spi.Sh;
import java.util.function.UnaryOperator;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Expands the variables that a user's path may hold: a leading ~, $HOME, $USER and $SCRATCH. */
public final class PathTemplate {
  private static final Pattern VARIABLE =
      Pattern.compile("^~(?=/|$)|\\$(HOME|USER|SCRATCH)(?!\\w)|\\$\\{(HOME|USER|SCRATCH)}");

  private PathTemplate() {}

  /** Tells whether a user's path starts with neither a slash nor something that expands. */
  public static boolean isRelative(String path) {
    return !path.matches("(?s)[/~$].*");
  }

  /** Returns the path with each variable's value in its place. */
  public static String expand(String path, UnaryOperator<String> values) {
    return rewrite(path, UnaryOperator.identity(), values);
  }

  /** Returns a bash word in which these variables, and nothing else, expand. */
  static String asWord(String path) {
    return rewrite(path, Sh::quote, name -> "\"${" + name + "}\"");
  }

  private static String rewrite(
      String path, UnaryOperator<String> literal, UnaryOperator<String> variable) {
    StringBuilder result = new StringBuilder();
    Matcher matcher = VARIABLE.matcher(path);
    int from = 0;
    for (; matcher.find(); from = matcher.end()) {
      String name = matcher.group(1) != null ? matcher.group(1) : matcher.group(2);
      result.append(literal.apply(path.substring(from, matcher.start())));
      result.append(variable.apply(name == null ? "HOME" : name));
    }
    return result.append(literal.apply(path.substring(from))).toString();
  }
}
