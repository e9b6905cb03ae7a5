package dev.berth.slurm.internal;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;

/**
 * Options as sbatch, salloc and srun read them.
 *
 * @param options the value of each, by long name; empty for a bare flag
 * @param rest the words from the first one that is not an option
 */
record Flags(Map<String, String> options, List<String> rest) {
  private static final Map<String, String> LONG_NAMES =
      pairs(
          "A account a array B extra-node-info b begin C constraint c cpus-per-task D chdir"
              + " d dependency E preserve-env e error F nodefile G gpus H hold h help I immediate"
              + " i input J job-name k no-kill L licenses l label M clusters m distribution N nodes"
              + " n ntasks O overcommit o output p partition Q quiet q qos S core-spec"
              + " s oversubscribe t time u unbuffered V version v verbose W wait w nodelist"
              + " x exclude cluster clusters tasks-per-node ntasks-per-node");

  /** The options that take no value, or take one only after an equals sign. */
  private static final Set<String> BARE =
      Set.of(
          ("bell contiguous exclusive get-user-env help hold ignore-pbs immediate label nice no-bell"
                  + " no-kill no-requeue no-shell oom-kill-step overcommit oversubscribe parsable"
                  + " preserve-env propagate pty quiet reboot requeue resv-ports spread-job stepmgr"
                  + " test-only unbuffered usage use-min-nodes verbose version wait x11")
              .split(" ", -1));

  /** Reads words up to the first that is not an option. */
  static Flags parse(List<String> words) {
    Map<String, String> options = new LinkedHashMap<>();
    int at = 0;
    while (at < words.size() && words.get(at).matches("(?s)-.+")) {
      String word = words.get(at++);
      if (word.equals("--")) {
        break;
      }
      boolean isLong = word.startsWith("--");
      String[] parts =
          isLong ? word.split("=", 2) : new String[] {word.substring(0, 2), word.substring(2)};
      String name = longName(parts[0]);
      boolean attached = isLong ? parts.length == 2 : !parts[1].isEmpty();
      boolean follows =
          !attached && !BARE.contains(name) && at < words.size() && !words.get(at).startsWith("-");
      String value = attached ? parts[1] : follows ? words.get(at++) : "";
      options.merge(
          name, value, name.equals("mail-type") ? Flags::bothMailTypes : (old, last) -> last);
    }
    return new Flags(options, words.subList(at, words.size()));
  }

  // Slurm combines repeated --mail-type options. A list with NONE in it adds nothing.
  private static String bothMailTypes(String first, String second) {
    List<String> types =
        Stream.of(first, second)
            .map(SlurmValues::items)
            .filter(list -> list.stream().noneMatch("NONE"::equalsIgnoreCase))
            .flatMap(List::stream)
            .distinct()
            .toList();
    return types.isEmpty() ? second : String.join(",", types);
  }

  /** Splits text as a shell does, with quotes, backslashes and comments, and expands nothing. */
  static List<String> words(String text) {
    List<String> words = new ArrayList<>();
    StringBuilder word = new StringBuilder();
    boolean inWord = false;
    char quote = 0;
    String joined = text.replaceAll("\\\\\r?\n", "") + "\n";
    for (int at = 0; at < joined.length(); at++) {
      char c = joined.charAt(at);
      if (c == '\\' && quote != '\'' && at + 2 < joined.length()) {
        word.append(joined.charAt(++at));
        inWord = true;
      } else if (quote != 0 ? c == quote : (c == '\'' || c == '"')) {
        quote = quote == 0 ? c : 0;
        inWord = true;
      } else if (quote == 0 && c == '#' && !inWord) {
        at = joined.indexOf('\n', at);
      } else if (quote != 0 || !(Character.isWhitespace(c) || Character.isSpaceChar(c))) {
        word.append(c);
        inWord = true;
      } else if (inWord) {
        words.add(word.toString());
        word.setLength(0);
        inWord = false;
      }
    }
    if (quote != 0) {
      throw new IllegalArgumentException("A " + quote + " is never closed in: " + text.strip());
    }
    return words;
  }

  static boolean takesValue(String name) {
    return !BARE.contains(name);
  }

  /** Returns the options with keys such as {@code -p} and {@code --mem} under their long names. */
  static Map<String, String> byLongName(Map<String, String> options) {
    Map<String, String> named = new LinkedHashMap<>();
    options.forEach((key, value) -> named.put(longName(key), value));
    return named;
  }

  static String clusters(Map<String, String> options) {
    return byLongName(options).getOrDefault("clusters", "");
  }

  static String spell(String name, String value) {
    return "--" + name + (value.isEmpty() ? "" : "=" + value);
  }

  private static String longName(String key) {
    String bare = key.replaceFirst("^--?", "");
    return LONG_NAMES.getOrDefault(bare, bare);
  }

  private static Map<String, String> pairs(String text) {
    String[] words = text.split(" ", -1);
    Map<String, String> pairs = new HashMap<>();
    for (int at = 0; at < words.length; at += 2) {
      pairs.put(words[at], words[at + 1]);
    }
    return pairs;
  }
}
