package dev.berth.internal.text;

import java.util.Collection;
import java.util.Comparator;
import java.util.Locale;
import java.util.Objects;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Checks on short pieces of text, and suggestions for misspelt ones. */
public final class Words {
  /**
   * Matches "user:password@" even with a '/' in it, or "token@" unless an image's digest follows.
   */
  private static final Pattern URL_SECRET =
      Pattern.compile("://[^/\\s:\\[]*+:(?!\\d*/)\\S{0,2000}@|://[^/\\s]+@(?!sha256:)");

  /** Matches a variable that stands in a URL in place of a secret. */
  public static final String VARIABLE = "(?:\\$\\{\\w+}|\\$[A-Z_][A-Z0-9_]*|\\{\\{ ?\\w+ ?}})";

  private static final Pattern URL = Pattern.compile("://\\S++");

  /** Conda's channels take a token in the path, and signed links take one in the query. */
  private static final Pattern TOKEN =
      Pattern.compile(
          "(?i)(/t/)(?:\\w\\w-)?[0-9a-f-]{32,}+(?=/)"
              + "|([?&][\\w-]{0,30}(?:token|password|secret|api[_-]?key|sig|signature)=)"
              + ("(?-i:(?!" + VARIABLE + "))[^&#\"']++"));

  private Words() {}

  /** Returns the text if it fits on one line of a scheduler's file. It may be empty. */
  public static String oneLine(String what, String text) {
    Limits.word(what, Objects.requireNonNull(text, what));
    return checked(
        text, true, what + " must not hold a line break, a tab or another control character.");
  }

  /** Like {@link #oneLine}, for text that must not be blank. */
  public static String filled(String what, String text) {
    return checked(oneLine(what, text), false, what + " must not be empty.");
  }

  /** Like {@link #filled}, for an argument of a tool such as pip. The error shows the text. */
  public static String argument(String what, String text) {
    Limits.word(what, text);
    return checked(
        text, false, what + " must be one line of text, and not empty: \"" + text + "\".");
  }

  /** Like {@link #filled}, for a name or key, which no process gets and so may be longer. */
  public static String label(String what, String text) {
    Limits.label("The " + what, text);
    return checked(text, false, "The " + what + " must be one line of text, and not an empty one.");
  }

  private static String checked(String text, boolean mayBeBlank, String error) {
    if ((!mayBeBlank && text.isBlank()) || text.chars().anyMatch(Character::isISOControl)) {
      throw new IllegalArgumentException(error);
    }
    return text;
  }

  /** Hides the password or token in each URL, for text that is shown or logged. */
  public static String withoutUrlSecrets(String text) {
    return URL.matcher(URL_SECRET.matcher(text).replaceAll("://(secret)@"))
        .replaceAll(
            url -> Matcher.quoteReplacement(TOKEN.matcher(url.group()).replaceAll("$1$2(secret)")));
  }

  /** Returns the known word that is spelt most like a wrong one. */
  public static Optional<String> nearest(String wrong, Collection<String> known) {
    String plain = wrong.substring(0, Math.min(wrong.length(), 100)).toLowerCase(Locale.ROOT);
    return known.stream()
        .min(Comparator.comparingInt(word -> distance(plain, word.toLowerCase(Locale.ROOT))));
  }

  /** Counts the insertions, deletions, changes and swaps that turn one word into the other. */
  private static int distance(String a, String b) {
    int[][] edits = new int[a.length() + 1][b.length() + 1];
    for (int i = 0; i <= a.length(); i++) {
      for (int j = 0; j <= b.length(); j++) {
        if (i == 0 || j == 0) {
          edits[i][j] = i + j;
          continue;
        }
        int change = edits[i - 1][j - 1] + (a.charAt(i - 1) == b.charAt(j - 1) ? 0 : 1);
        edits[i][j] = Math.min(change, Math.min(edits[i - 1][j], edits[i][j - 1]) + 1);
        if (i > 1
            && j > 1
            && a.charAt(i - 1) == b.charAt(j - 2)
            && a.charAt(i - 2) == b.charAt(j - 1)) {
          edits[i][j] = Math.min(edits[i][j], edits[i - 2][j - 2] + 1);
        }
      }
    }
    return edits[a.length()][b.length()];
  }
}
