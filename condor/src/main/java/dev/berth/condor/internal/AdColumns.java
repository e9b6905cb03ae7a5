package dev.berth.condor.internal;

import dev.berth.spi.Script;
import dev.berth.spi.Sh;
import dev.berth.spi.Shell;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;

/**
 * Asks HTCondor's tools for chosen expressions, and reads the answer. Values may hold tabs and line
 * breaks, and sites add banners, so constant columns are added as separators of rows and cells.
 */
final class AdColumns {
  private static final Pattern ROW = Pattern.compile("~<~ (.*?) ~>~", Pattern.DOTALL);
  private static final Pattern BETWEEN = Pattern.compile(" ~\\|~ ");

  private final List<String> expressions;

  AdColumns(String... expressions) {
    this(List.of(expressions));
  }

  AdColumns(List<String> expressions) {
    this.expressions = List.copyOf(expressions);
  }

  /** Returns the given words, followed by the options that ask for these columns. */
  List<String> after(String... words) {
    List<String> all = new ArrayList<>(List.of(words));
    all.add("-af");
    String mark = "\"~<~\"";
    for (String expression : expressions) {
      all.add(mark);
      all.add(expression);
      mark = "\"~|~\"";
    }
    all.add("\"~>~\"");
    return all;
  }

  /** Runs one tool with these columns. */
  List<ClassAd> query(Shell shell, String... command) {
    Script line = Script.line(Sh.join(after(command)));
    return parse(shell.run(line).orThrow(command[0] + " failed").stdout());
  }

  List<ClassAd> parse(String output) {
    return ROW.matcher(output).results().map(row -> ad(row.group(1))).toList();
  }

  private ClassAd ad(String row) {
    String[] cells = BETWEEN.split(row, expressions.size());
    Map<String, String> values = new HashMap<>();
    for (int i = 0; i < cells.length; i++) {
      if (!cells[i].equals("undefined") && !cells[i].equals("error")) {
        values.put(expressions.get(i), cells[i]);
      }
    }
    return new ClassAd(values);
  }
}
