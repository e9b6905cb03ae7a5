package dev.berth.internal.gitignore;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.berth.ClusterException;
import dev.berth.internal.text.SavedText;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * The rules of one ignore file. Text holds one byte in each char. Long files are lists of plain
 * names that a program wrote, so those are looked up and not tried one by one.
 */
final class IgnoreFile {
  private static final int MOST_BYTES = 4 << 20;
  private static final int MOST_RULES = 250_000;
  private static final int MOST_WILDCARD_BYTES = 512 << 10;
  private static final int LONGEST_WILDCARD = 4096;

  private record Wildcard(Glob glob, int rank, boolean anchored, boolean foldersOnly) {}

  private final Path file;

  // A rule's rank is twice its number, plus one if it starts with '!'. The highest that matches
  // decides.
  // A plain rule's key starts with '/' if it is anchored, and ends in '/' if it is for folders.
  private final Map<String, Integer> plain = new HashMap<>();
  private final List<Wildcard> wildcards = new ArrayList<>();
  private int rules;
  private int wildcardBytes;

  IgnoreFile(Path file) throws IOException {
    this.file = file;
    String text = read();
    for (int start = 0, end; start < text.length(); start = end + 1) {
      end = text.indexOf('\n', start);
      end = end < 0 ? text.length() : end;
      boolean hasReturn = end > start && end < text.length() && text.charAt(end - 1) == '\r';
      String line = text.substring(start, hasReturn ? end - 1 : end);
      if (!line.isEmpty() && !line.startsWith("#")) {
        add(withoutTrailingSpaces(line));
      }
    }
  }

  /** Tells whether a path from this file's folder is ignored, if any rule matches it. */
  Optional<Boolean> ignores(String path, boolean isFolder) {
    String name = path.substring(path.lastIndexOf('/') + 1);
    int best = Math.max(rank(name), rank("/" + path));
    if (isFolder) {
      best = Math.max(best, Math.max(rank(name + "/"), rank("/" + path + "/")));
    }
    for (int i = wildcards.size() - 1; i >= 0 && wildcards.get(i).rank > best; i--) {
      Wildcard rule = wildcards.get(i);
      if ((isFolder || !rule.foldersOnly) && rule.glob.matches(rule.anchored ? path : name)) {
        best = rule.rank;
      }
    }
    return best < 0 ? Optional.empty() : Optional.of(best % 2 == 0);
  }

  static String bytes(String text) {
    return new String(text.getBytes(UTF_8), ISO_8859_1);
  }

  private int rank(String key) {
    return plain.getOrDefault(key, -1);
  }

  private void add(String line) {
    boolean keeps = line.startsWith("!");
    String pattern = line.substring(keeps ? 1 : 0);
    boolean foldersOnly = pattern.endsWith("/");
    pattern = pattern.substring(0, pattern.length() - (foldersOnly ? 1 : 0));
    boolean anchored = pattern.contains("/");
    pattern = pattern.substring(pattern.startsWith("/") ? 1 : 0);
    int rank = 2 * rules++ + (keeps ? 1 : 0);
    if (pattern.chars().noneMatch(c -> "*?[\\".indexOf(c) >= 0)) {
      // An empty name matches nothing, and must not pass for the mark of a folder.
      if (!pattern.endsWith("/")) {
        plain.put((anchored ? "/" : "") + pattern + (foldersOnly ? "/" : ""), rank);
      }
    } else {
      wildcardBytes += pattern.length();
      refuseIf(pattern.length() > LONGEST_WILDCARD, "4,096 bytes in a rule with wildcards");
      refuseIf(wildcardBytes > MOST_WILDCARD_BYTES, "512 KiB of rules with wildcards");
      wildcards.add(new Wildcard(new Glob(pattern), rank, anchored, foldersOnly));
    }
    refuseIf(plain.size() + wildcards.size() > MOST_RULES, "250,000 rules");
  }

  private String read() throws IOException {
    byte[] content;
    try (InputStream in = Files.newInputStream(file)) {
      content = in.readNBytes(MOST_BYTES + 1);
    }
    refuseIf(content.length > MOST_BYTES, "4 MiB");
    // Git compares bytes, so a file is decoded only if it has a byte order mark, as one from
    // PowerShell's "echo x > .gitignore" does.
    return SavedText.markedCharset(content).isPresent()
        ? bytes(SavedText.decode(content))
        : new String(content, ISO_8859_1);
  }

  private void refuseIf(boolean isOver, String limit) {
    if (isOver) {
      throw new ClusterException(
          "%s is over the limit for an ignore file, which is %s. Ignore whole folders instead."
              .formatted(file, limit));
    }
  }

  private static String withoutTrailingSpaces(String line) {
    int end = 0;
    for (int at = 0; at < line.length(); ) {
      char next = line.charAt(at);
      at = Math.min(line.length(), at + (next == '\\' ? 2 : 1));
      end = next == ' ' ? end : at;
    }
    return line.substring(0, end);
  }
}
