package dev.berth.env;

import java.util.List;
import java.util.function.UnaryOperator;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The text of an {@code environment.yml}, whole or in two parts. Each line keeps its number. */
final class CondaFile {
  private static final Pattern PIP_SECTION = Pattern.compile("(\\s*)-\\s+[\"']?pip[\"']?\\s*:\\s*");
  private static final Pattern PIP_PACKAGE =
      Pattern.compile("\\s*-\\s+[\"']?(\\S+::)?pip(?![\\w.-]|[\"']?\\s*:).*");
  private static final Pattern LIST_ITEM = Pattern.compile("(\\s*)-\\s+(.*)");

  private final StringBuilder whole = new StringBuilder();
  private final StringBuilder conda = new StringBuilder();
  private final StringBuilder pip = new StringBuilder();

  /** Reads the lines, and passes each item of the pip section through {@code pipLine}. */
  CondaFile(List<String> lines, UnaryOperator<String> pipLine) {
    boolean hasPip = lines.stream().anyMatch(PIP_PACKAGE.asMatchPredicate());
    int pipIndent = Integer.MAX_VALUE;
    for (String line : lines) {
      String bare = PipWords.withoutComment(line);
      Matcher item = LIST_ITEM.matcher(bare);
      Matcher section = PIP_SECTION.matcher(bare);
      if (item.matches() && item.group(1).length() > pipIndent) {
        String written = unquoted(item.group(2).strip());
        String moved = pipLine.apply(written);
        add(moved.equals(written) ? line : item.group(1) + "- " + moved, "", moved);
      } else if (section.matches()) {
        pipIndent = section.group(1).length();
        add(line, hasPip ? "" : section.group(1) + "- pip", "");
      } else {
        pipIndent = bare.isBlank() ? pipIndent : Integer.MAX_VALUE;
        String kept = line.matches("(name|prefix)\\s*:.*") ? "" : line;
        add(kept, kept, "");
      }
    }
  }

  private void add(String toWhole, String toConda, String toPip) {
    whole.append(toWhole).append('\n');
    conda.append(toConda).append('\n');
    pip.append(toPip).append('\n');
  }

  String whole() {
    return whole.toString().stripTrailing() + "\n";
  }

  /** Returns the file with the package pip in place of the pip section. */
  String withoutPipSection() {
    return conda.toString().stripTrailing() + "\n";
  }

  /** Returns the pip section as a requirements file. */
  String pipSection() {
    return pip.toString().stripTrailing() + "\n";
  }

  private static String unquoted(String text) {
    return text.replaceFirst("^([\"'])(.*)\\1$", "$2");
  }
}
