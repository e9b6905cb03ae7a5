package dev.berth.internal.transport.ssh.config;

import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** One line of ssh_config: a lower-case keyword, and the rest as it was written. */
record ConfigLine(String keyword, String rest) {
  private static final Pattern LINE = Pattern.compile("([^\\s=]+)\\s*=?\\s*(.*)", Pattern.DOTALL);

  /** Returns nothing for a blank line or a comment. */
  static Optional<ConfigLine> parse(String text) {
    Matcher line = LINE.matcher(text.strip());
    if (!line.matches() || line.group(1).startsWith("#")) {
      return Optional.empty();
    }
    return Optional.of(new ConfigLine(line.group(1).toLowerCase(Locale.ROOT), line.group(2)));
  }

  /** Splits the rest at blanks, minding quotes and escapes, up to a comment. Never empty. */
  List<String> words() {
    List<String> words = new ArrayList<>();
    int at = 0;
    while (at < rest.length() && rest.charAt(at) != '#') {
      at = Character.isWhitespace(rest.charAt(at)) ? at + 1 : readWord(at, words);
    }
    if (words.isEmpty()) {
      throw new IllegalArgumentException(keyword + " has no value");
    }
    return words;
  }

  private int readWord(int start, List<String> words) {
    StringBuilder word = new StringBuilder();
    char quote = 0;
    int at = start;
    for (; at < rest.length(); at++) {
      char c = rest.charAt(at);
      String escapable = quote == 0 ? "'\"\\ " : "'\"\\";
      if (c == '\\' && at + 1 < rest.length() && escapable.indexOf(rest.charAt(at + 1)) >= 0) {
        word.append(rest.charAt(++at));
      } else if (quote == 0 && Character.isWhitespace(c)) {
        break;
      } else if (quote == 0 && (c == '"' || c == '\'')) {
        quote = c;
      } else if (c == quote) {
        quote = 0;
      } else {
        word.append(c);
      }
    }
    if (quote != 0) {
      throw new IllegalArgumentException("a quote is not closed");
    }
    words.add(word.toString());
    return at;
  }
}
