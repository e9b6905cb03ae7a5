package dev.berth.apptainer;

import dev.berth.spi.RecipeFiles;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.DirectoryStream;
import java.nio.file.FileVisitOption;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Gathers a definition file and what its {@code %files} name by relative paths into one folder. */
final class DefinitionFile {
  static final String NAME = "image.def";

  private static final int MOST_FILES = 1000;
  private static final int MOST_ENTRIES = 100_000;
  private static final int MOST_LINES = 200_000;
  private static final int LONGEST_PATH = 4095;
  private static final Pattern HEADER = Pattern.compile("(?im)^\\h*+bootstrap\\s*:");
  private static final Pattern SECTION = Pattern.compile("(?i)\\s*(%[a-z]+|bootstrap\\s*:).*");
  private static final Pattern LOCAL_FILES =
      Pattern.compile("(?i)\\s*%(files|appfiles\\s+\\S+)\\s*(#.*)?");
  private static final Pattern COPY = Pattern.compile("\\s*(\"[^\"]+\"|[^#\\s]\\S*)\\s*(.*)");

  private final Path file;
  private RecipeFiles files = RecipeFiles.none();
  private int copies;
  private int entries;

  private DefinitionFile(Path file) {
    this.file = file.toAbsolutePath();
  }

  static RecipeFiles gather(Path file) {
    String text = RecipeFiles.readText(file);
    checkHeader(file.toString(), text);
    if (text.lines().count() > MOST_LINES) {
      throw new IllegalArgumentException(
          file + " has more than 200,000 lines, which is the most. Is it the right file?");
    }
    DefinitionFile definition = new DefinitionFile(file);
    StringBuilder moved = new StringBuilder();
    boolean copying = false;
    for (String line : text.stripTrailing().lines().toList()) {
      boolean section = SECTION.matcher(line).matches();
      copying = section ? LOCAL_FILES.matcher(line).matches() : copying;
      moved.append(copying && !section ? definition.copyLine(line) : line).append('\n');
    }
    return definition.files.plus(NAME, moved.toString());
  }

  static void checkHeader(String file, String text) {
    if (!HEADER.matcher(text).find()) {
      throw new IllegalArgumentException(
          file + " is not a definition file: it has no line such as \"Bootstrap: docker\".");
    }
  }

  /** Returns a line of {@code %files}, pointed at the copy of what it names on this machine. */
  private String copyLine(String line) {
    Matcher copy = COPY.matcher(line);
    if (!copy.matches() || copy.group(1).matches("\"?(/|\\{\\{).*")) {
      return line;
    }
    if (copy.group(1).length() > LONGEST_PATH) {
      throw new IllegalArgumentException(
          file + " copies a path of more than 4,095 characters, which is the most. Is it a path?");
    }
    String source = copy.group(1).replace("\"", "").replaceFirst("/+$", "");
    String last = source.substring(source.lastIndexOf('/') + 1);
    Path parent = file.resolveSibling(source.substring(0, source.length() - last.length()) + ".");
    String folder = Integer.toString(++copies);
    try {
      if (last.matches("\\.\\.?")) {
        addTree(folder, parent.resolve(last));
        last = ".";
      } else {
        for (Path match : matches(parent, last, source)) {
          addTree(folder + "/" + match.getFileName(), match);
        }
      }
    } catch (IOException | UncheckedIOException e) {
      throw new IllegalArgumentException(file + " copies " + source + ", which is unreadable.", e);
    }
    String quote = copy.group(1).startsWith("\"") ? "\"" : "";
    String destination = copy.group(2).replaceFirst("(^|\\s)#.*", "");
    if (destination.isEmpty()) {
      destination = quote + "/" + (isPattern(last) ? source.replace(last, "") : source) + quote;
    }
    return "    " + quote + folder + "/" + last + quote + " " + destination;
  }

  private static boolean isPattern(String name) {
    return name.matches(".*[*?\\[].*");
  }

  private List<Path> matches(Path parent, String pattern, String source) throws IOException {
    List<Path> found = new ArrayList<>();
    if (Files.isDirectory(parent)) {
      try (DirectoryStream<Path> entries = Files.newDirectoryStream(parent, pattern)) {
        entries.forEach(found::add);
      }
    }
    if (found.isEmpty()) {
      throw new IllegalArgumentException(
          ("%s copies \"%s\", which is not beside it on this machine. Name a file of the cluster"
                  + " by its absolute path.")
              .formatted(file, source));
    }
    return found;
  }

  private void addTree(String name, Path root) throws IOException {
    List<Path> found = new ArrayList<>();
    try (Stream<Path> tree = Files.walk(root, FileVisitOption.FOLLOW_LINKS)) {
      for (Iterator<Path> rest = tree.iterator(); rest.hasNext() && found.size() <= MOST_FILES; ) {
        // Links can make a few folders into millions.
        if (++entries > MOST_ENTRIES) {
          throw new IllegalArgumentException(
              file + " copies more than 100,000 folders, which is the most. Name fewer.");
        }
        Path entry = rest.next();
        if (Files.isRegularFile(entry)) {
          found.add(entry);
        }
      }
    }
    if (files.names().size() + found.size() > MOST_FILES) {
      throw new IllegalArgumentException(
          "%s copies more than %d files. Send them with cluster.files().sync(...), and bind them."
              .formatted(file, MOST_FILES));
    }
    for (Path entry : found) {
      String below =
          root.relativize(entry).toString().replace(root.getFileSystem().getSeparator(), "/");
      files = files.plus(below.isEmpty() ? name : name + "/" + below, entry);
    }
  }
}
