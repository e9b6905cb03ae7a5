package dev.berth.env;

import dev.berth.spi.RecipeFiles;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;

/**
 * Reads the files of one environment, and refuses too much. A file that is named twice counts
 * twice, since pip reads it twice.
 */
final class RequirementsLimits {
  static final int MOST_ARCHIVES = 10_000;

  private static final int MOST_FILES = 1000;
  private static final int DEEPEST = 500;
  private static final int MOST_LINES = 200_000;
  private static final int MOST_CHARACTERS = 16 << 20;

  private final Path top;
  private int files;
  private int archives;
  private long lines;
  private long characters;

  RequirementsLimits(Path top) {
    this.top = top;
  }

  /** Returns the lines of a file that lies inside {@code depth} others. */
  List<String> lines(Path file, int depth) {
    check(depth, DEEPEST, "files inside each other");
    check(files++, MOST_FILES, "included files, counted as often as they are named");
    // Text copied from a web page has no-break spaces, which neither pip nor conda reads as spaces.
    String text =
        RecipeFiles.readText(file).replace('\u00a0', ' ').replace("\uFEFF", "").stripTrailing();
    characters += text.length();
    check(characters, MOST_CHARACTERS, "characters (16 MiB)");
    lines += text.lines().count();
    check(lines, MOST_LINES, "lines");
    return text.lines().map(String::stripTrailing).toList();
  }

  void addArchives(int count) {
    archives += count;
    check(archives, MOST_ARCHIVES, "wheels and archives");
  }

  private void check(long count, int most, String what) {
    if (count > most) {
      throw new IllegalArgumentException(
          String.format(
              Locale.ROOT,
              "%s and what it names have more than %,d %s, which is the most. Is it the right file?",
              top,
              most,
              what));
    }
  }
}
