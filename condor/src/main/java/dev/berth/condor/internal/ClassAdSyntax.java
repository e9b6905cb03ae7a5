package dev.berth.condor.internal;

import static java.util.stream.Collectors.joining;

import dev.berth.RefusedException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Writes text into ClassAd expressions and submit files so that it arrives unchanged. */
final class ClassAdSyntax {
  // HTCondor expands the text again after unescaping a $, so $$ and $(DOLLAR) cannot be escaped.
  private static final Pattern ALWAYS_EXPANDED =
      Pattern.compile("\\$(?=\\$|\\(DOLLAR\\b)", Pattern.CASE_INSENSITIVE);
  private static final Pattern LITERAL =
      Pattern.compile("(?i)true|false|-?(0|[1-9]\\d{0,17})(\\.\\d+)?");

  private ClassAdSyntax() {}

  /** Returns an expression whose value is exactly {@code text}. */
  static String string(String text) {
    List<String> pieces = new ArrayList<>();
    int start = 0;
    for (Matcher dollar = ALWAYS_EXPANDED.matcher(text); dollar.find(); start = dollar.end()) {
      pieces.add(piece(text.substring(start, dollar.end())));
    }
    pieces.add(piece(text.substring(start)));
    return pieces.size() == 1 ? pieces.get(0) : "strcat(" + String.join(", ", pieces) + ")";
  }

  // In submit files a backslash escapes only a quote, so one cannot end a string.
  private static String piece(String text) {
    String escaped = text.replace("\"", "\\\"");
    return text.endsWith("\\") ? "substr(\"" + escaped + " \", 0, -1)" : '"' + escaped + '"';
  }

  /**
   * Returns the expression for a custom attribute. A number, a truth value, text in double quotes
   * and an expression in brackets are passed on as written. Anything else is a string.
   */
  static String attributeValue(String value) {
    String bare = value.strip();
    if (LITERAL.matcher(bare).matches() || isBracketed(bare)) {
      return bare;
    }
    if (bare.startsWith("\"") && endOfString(bare, 0) == bare.length() - 1) {
      return string(bare.substring(1, bare.length() - 1).replace("\\\"", "\""));
    }
    return string(value);
  }

  private static boolean isBracketed(String text) {
    if (!text.startsWith("(")) {
      return false;
    }
    int depth = 0;
    int at = 0;
    do {
      switch (text.charAt(at)) {
        case '(' -> depth++;
        case ')' -> depth--;
        case '"' -> at = endOfString(text, at);
        default -> {}
      }
      at++;
    } while (depth > 0 && at < text.length());
    return depth == 0 && at == text.length();
  }

  /** Returns the place of the closing quote, or the text's length if there is none. */
  private static int endOfString(String text, int opening) {
    int at = opening + 1;
    while (at < text.length() && (text.charAt(at) != '"' || text.charAt(at - 1) == '\\')) {
      at++;
    }
    return at;
  }

  /** Returns what to write after {@code key =} in a submit file for it to read as {@code value}. */
  static String submitValue(String key, String value) {
    if (ALWAYS_EXPANDED.matcher(value).find()
        || value.stripTrailing().endsWith("\\")
        || value.contains("\n")
        || value.contains("\r")) {
      throw new RefusedException(
          ("HTCondor cannot take %s = %s as it is: a submit file has no way to write $$,"
                  + " $(DOLLAR), a line break or a closing backslash there. Leave that out.")
              .formatted(key, value));
    }
    return value.replace("$", "$(DOLLAR)");
  }

  /** Returns a test for jobs whose attribute holds one of these names, which have no commas. */
  static String among(String attribute, Collection<String> names) {
    return "stringListMember(%s ?: \"\", %s)".formatted(attribute, string(String.join(",", names)));
  }

  /** Returns a test for a user's jobs. */
  static String ownedBy(String user) {
    return "Owner == " + string(user);
  }

  /** Joins expressions with an operator, each in brackets. */
  static String joined(String operator, Collection<String> expressions) {
    return expressions.stream()
        .map(each -> "(" + each + ")")
        .collect(joining(" " + operator + " "));
  }
}
