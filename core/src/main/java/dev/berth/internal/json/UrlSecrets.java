package dev.berth.internal.json;

import dev.berth.internal.text.SavedText;
import dev.berth.internal.text.Words;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Takes passwords and tokens out of URLs. A masked environment cannot run, so unlike {@link
 * Words#withoutUrlSecrets} this spares what only looks like a secret.
 */
final class UrlSecrets {
  /** An ssh user, a variable in place of the secret, and an image's digest. */
  private static final Pattern NO_SECRET =
      Pattern.compile(
          "ssh://[\\w.-]++@|://(?:(?:[\\w.-]*+|%1$s):)?%1$s@|@sha256:".formatted(Words.VARIABLE));

  private static final Pattern MASKED =
      Pattern.compile("://\\(secret\\)@|/t/\\(secret\\)/|[?&][\\w-]++=\\(secret\\)");

  private UrlSecrets() {}

  static String mask(String text) {
    StringBuilder masked = new StringBuilder();
    int done = 0;
    for (Matcher spared = NO_SECRET.matcher(text); spared.find(); done = spared.end()) {
      masked.append(Words.withoutUrlSecrets(text.substring(done, spared.start())));
      masked.append(spared.group());
    }
    masked.append(Words.withoutUrlSecrets(text.substring(done)));
    return masked.toString();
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
}
