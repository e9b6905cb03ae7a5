package dev.berth.env;

import dev.berth.internal.text.Limits;
import dev.berth.spi.Site;
import java.util.List;
import java.util.stream.Stream;

/** The words that descriptions pass on to tools. */
final class Arguments {
  private Arguments() {}

  static String checked(String what, String word) {
    Limits.word(what, word);
    if (word.isBlank() || word.chars().anyMatch(Character::isISOControl)) {
      throw new IllegalArgumentException(
          what + " must be one line of text, and not empty: \"" + word + "\".");
    }
    return word;
  }

  static List<String> plus(List<String> words, String what, String... more) {
    return Stream.concat(words.stream(), Stream.of(more).map(word -> checked(what, word))).toList();
  }

  /** Expands a word that is plainly a path on the cluster, and leaves any other as it is. */
  static String expanded(Site site, String word) {
    return word.matches("(~/|/|\\$\\{?(HOME|SCRATCH)\\b).*") ? site.expand(word) : word;
  }

  static List<String> expanded(Site site, List<String> words) {
    return words.stream().map(word -> expanded(site, word)).toList();
  }
}
