package dev.berth.env;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Splits the text of a requirements file into lines and words, as pip does. */
final class PipWords {
  private static final Pattern COMMENT = Pattern.compile("(^|\\s)#.*");

  // Pip drops every backslash outside quotes. Here one that escapes nothing stays, as in a\b.txt.
  private static final Pattern PIECE =
      Pattern.compile(
          "'([^']*)'|\"((?:[^\"\\\\]|\\\\.)*+)\"|\\\\([\\s'\"\\\\])|\\\\\\z|([^\\s'\"])");

  /** One or more lines that pip reads as one. */
  record Line(List<String> written) {
    /** Returns them joined, without the comment. */
    String text() {
      StringBuilder text = new StringBuilder();
      for (String part : written) {
        text.append(isComment(part) ? "" : part.replaceFirst("(?<!\\\\)\\\\++\\z", ""));
      }
      return withoutComment(text.toString()).strip();
    }
  }

  /** A word as it is written, and without its quotes and escapes. */
  record Word(String written, String value) {}

  private PipWords() {}

  static List<Line> lines(List<String> written) {
    List<Line> lines = new ArrayList<>();
    int start = 0;
    for (int end = 1; end <= written.size(); end++) {
      String last = written.get(end - 1);
      if (!last.endsWith("\\") || isComment(last) || end == written.size()) {
        lines.add(new Line(written.subList(start, end)));
        start = end;
      }
    }
    return lines;
  }

  static String withoutComment(String line) {
    return COMMENT.matcher(line).replaceFirst("");
  }

  /** Splits a line of options from a file. */
  static List<Word> words(Path file, String line) {
    List<Word> words = new ArrayList<>();
    Matcher piece = PIECE.matcher(line);
    for (int at = 0; at < line.length(); at++) {
      int start = at;
      StringBuilder value = new StringBuilder();
      for (; piece.region(at, line.length()).lookingAt(); at = piece.end()) {
        value.append(meaning(piece));
      }
      if (at < line.length() && "'\"".indexOf(line.charAt(at)) >= 0) {
        // The line is broken, so where a URL's secret ends is not known.
        String shown = line.replaceAll("://\\S{1,2000}@", "://(secret)@");
        throw new IllegalArgumentException(file + " has a quote that is not closed: " + shown);
      }
      if (at > start) {
        words.add(new Word(line.substring(start, at), value.toString()));
      }
    }
    return words;
  }

  private static String meaning(Matcher piece) {
    if (piece.group(2) != null) {
      return piece.group(2).replaceAll("\\\\([\"\\\\])", "$1");
    }
    for (int group = 1; group <= piece.groupCount(); group++) {
      if (piece.group(group) != null) {
        return piece.group(group);
      }
    }
    return "";
  }

  private static boolean isComment(String line) {
    return line.stripLeading().startsWith("#");
  }
}
