package dev.berth.internal.json;

import dev.berth.internal.text.SavedText;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Takes passwords and tokens out of URLs. A masked environment cannot run, so unlike {@code
 * Words.withoutUrlSecrets} this spares what only looks like a secret.
 */
final class UrlSecrets {
  private static final String MASK = "(secret)";

  // A password may hold '/' and '@'. A port and an image's tag before its digest are no passwords.
  private static final Pattern USER =
      Pattern.compile(
          "(?<=://)(?:[^/\\s:\\[]*+:(?!\\d*/)(?:(?!://)\\S){0,300}?[^/\\s]{0,2000}|[^/\\s]+)(?=@(?!sha256:))");

  private static final Pattern URL = Pattern.compile("://\\S++");

  // Conda's channels take a token in the path, and signed links take one in the query.
  private static final Pattern TOKEN =
      Pattern.compile(
          "(?<=/t/)[\\w-]{16,}(?=/)"
              + "|(?i:(?<=[?&][\\w-]{0,20}(?:token|password|secret|key|sig|signature)=))[^&#\\s\"']+");

  private static final String VARIABLE = "\\$(\\{\\w+}|[A-Z_][A-Z0-9_]*)|\\{\\{\\w+}}";
  private static final Pattern NO_SECRET =
      Pattern.compile("(?:(?:[\\w.-]*|%1$s):)?(?:%1$s)".formatted(VARIABLE));
  private static final Pattern MASKED = Pattern.compile("://\\S{0,4000}?(?<=[/=])\\(secret\\)");

  private UrlSecrets() {}

  static String mask(String text) {
    String plain =
        USER.matcher(text)
            .replaceAll(user -> isSshUser(text, user) ? kept(user) : maskedUnlessVariable(user));
    return URL.matcher(plain)
        .replaceAll(
            url ->
                Matcher.quoteReplacement(
                    TOKEN.matcher(url.group()).replaceAll(UrlSecrets::maskedUnlessVariable)));
  }

  /** Masks a file that is text in any encoding. An archive or a program is left as it is. */
  static byte[] mask(byte[] content) {
    String text = SavedText.decode(content);
    String masked = text.indexOf('\0') < 0 ? mask(text) : text;
    return masked.equals(text) ? content : ByteContent.encode(masked);
  }

  static boolean isMasked(String text) {
    return MASKED.matcher(text).find();
  }

  private static boolean isSshUser(String text, MatchResult user) {
    return text.startsWith("ssh://", user.start() - "ssh://".length())
        && !user.group().contains(":");
  }

  private static String maskedUnlessVariable(MatchResult found) {
    return NO_SECRET.matcher(found.group()).matches() ? kept(found) : MASK;
  }

  private static String kept(MatchResult found) {
    return Matcher.quoteReplacement(found.group());
  }
}
