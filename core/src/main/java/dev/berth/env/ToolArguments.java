package dev.berth.env;

import dev.berth.internal.text.Words;
import dev.berth.spi.Site;
import java.util.List;
import java.util.stream.Stream;

/** Checks and expands the arguments that environments pass to pip, conda and module. */
final class ToolArguments {
  private ToolArguments() {}

  static List<String> plus(List<String> words, String what, String... more) {
    return Stream.concat(words.stream(), Stream.of(more).map(word -> Words.argument(what, word)))
        .toList();
  }

  /** Expands a word that is plainly a path on the cluster, and leaves any other as it is. */
  static String expanded(Site site, String word) {
    return word.matches("(~/|/|\\$\\{?(HOME|SCRATCH)\\b).*") ? site.expand(word) : word;
  }

  static List<String> expanded(Site site, List<String> words) {
    return words.stream().map(word -> expanded(site, word)).toList();
  }
}
