package dev.berth.internal.view;

import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/**
 * Shortens a command's words for a table. Run directories of every release have only those words,
 * so this reads them and not a {@code Command}.
 */
final class CommandSummary {
  private static final int WIDTH = 50;
  private static final int MOST_READ = 4000;

  // The module jvm gives its launcher script this name, as $0.
  private static final String JAVA_TASK = ", berth-java, ";

  private static final Pattern VARIABLES = Pattern.compile("(?:\\w++=[^\\s;'\"]*+ )*+");
  private static final Pattern ARGUMENTS =
      Pattern.compile("(?s)\\[(?![\\[\\s])(.*?)(?:](?=$| (?:in|from|with|on each) )|$)");
  private static final Pattern INVISIBLE = Pattern.compile("[\\p{Cc}\\p{Cf}\\p{Z}]+");

  private CommandSummary() {}

  /** Returns one line of at most 50 characters. */
  static String of(String words) {
    if (words.contains("[/bin/sh, -c, ") && words.contains(JAVA_TASK)) {
      return "Java task";
    }
    String start = words.substring(0, Math.min(words.length(), MOST_READ));
    Matcher variables = VARIABLES.matcher(start);
    int end = variables.lookingAt() ? variables.end() : 0;
    Matcher arguments = ARGUMENTS.matcher(start.substring(end));
    String program =
        arguments.lookingAt()
            ? arguments.group(1).replace(", ", " ")
            : start.substring(end).split(" from project ", 2)[0];
    String line = oneLine(program);
    // Variables may be all that tells two runs apart, but they must not push out the program.
    return cut(end + line.length() <= WIDTH ? start.substring(0, end) + line : line, WIDTH);
  }

  private static String oneLine(String script) {
    return script
        .replace("\\\n", " ")
        .lines()
        .map(String::strip)
        .filter(line -> !line.isEmpty() && !line.startsWith("#"))
        .collect(Collectors.joining("; "));
  }

  /** Returns the text on one line, with dots in place of what does not fit. */
  static String cut(String text, int width) {
    String line = INVISIBLE.matcher(text).replaceAll(" ").strip();
    return line.codePointCount(0, line.length()) <= width
        ? line
        : line.substring(0, line.offsetByCodePoints(0, width - 3)) + "...";
  }
}
