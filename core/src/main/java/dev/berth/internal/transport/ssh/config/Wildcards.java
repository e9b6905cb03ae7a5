package dev.berth.internal.transport.ssh.config;

import java.util.List;
import java.util.Locale;

/** The patterns of ssh_config and known_hosts: {@code *}, {@code ?} and a leading {@code !}. */
public final class Wildcards {
  private Wildcards() {}

  /** Tells whether some pattern matches and no negated one does. */
  static boolean matchAny(List<String> patterns, String text) {
    boolean matched = false;
    for (String pattern : patterns) {
      if (!pattern.startsWith("!")) {
        matched |= match(pattern, text);
      } else if (match(pattern.substring(1), text)) {
        return false;
      }
    }
    return matched;
  }

  public static boolean matchList(String commaSeparated, String text) {
    return matchAny(List.of(commaSeparated.split(",", -1)), text);
  }

  public static boolean matchHost(String commaSeparated, String host) {
    return matchList(commaSeparated.toLowerCase(Locale.ROOT), host.toLowerCase(Locale.ROOT));
  }

  private static boolean match(String pattern, String text) {
    int inPattern = 0;
    int inText = 0;
    int star = -1;
    int starEnd = 0;
    while (inText < text.length()) {
      char wanted = inPattern < pattern.length() ? pattern.charAt(inPattern) : '\0';
      if (wanted == '*') {
        star = inPattern++;
        starEnd = inText;
      } else if (wanted == '?' || wanted == text.charAt(inText)) {
        inPattern++;
        inText++;
      } else if (star >= 0) {
        inPattern = star + 1;
        inText = ++starEnd;
      } else {
        return false;
      }
    }
    return pattern.chars().skip(inPattern).allMatch(c -> c == '*');
  }
}
