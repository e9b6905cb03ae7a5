package dev.berth.apptainer;

import dev.berth.spi.RecipeFiles;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.DirectoryStream;
import java.nio.file.FileVisitOption;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Gathers a definition file and what its {@code %files} name by relative paths into one folder. */
final class Definition {
  static final String NAME = "image.def";

  private static final int MOST_FILES = 1000;
  private static final Pattern HEADER = Pattern.compile("(?im)^\\s*bootstrap\\s*:");
  private static final Pattern SECTION = Pattern.compile("(?i)\\s*(%[a-z]+|bootstrap\\s*:).*");
  private static final Pattern LOCAL_FILES =
      Pattern.compile("(?i)\\s*%(files|appfiles\\s+\\S+)\\s*(#.*)?");
  private static final Pattern COPY = Pattern.compile("\\s*(\"[^\"]+\"|[^#\\s]\\S*)\\s*(.*)");

  private final Path file;
  private RecipeFiles files = RecipeFiles.none();
  private int copies;

  private Definition(Path file) {
    this.file = file.toAbsolutePath();
  }

  static RecipeFiles gather(Path file) {
    String text = RecipeFiles.readText(file);
    if (!HEADER.matcher(text).find()) {
      throw new IllegalArgumentException(
          file + " is not a definition file: it has no line such as \"Bootstrap: docker\".");
    }
    Definition definition = new Definition(file);
    StringBuilder moved = new StringBuilder();
    boolean copying = false;
    for (String line : text.stripTrailing().lines().toList()) {
      boolean section = SECTION.matcher(line).matches();
      copying = section ? LOCAL_FILES.matcher(line).matches() : copying;
      moved.append(copying && !section ? definition.copyLine(line) : line).append('\n');
    }
    return definition.files.plus(NAME, moved.toString());
  }

  /** Returns a line of {@code %files}, pointed at the copy of what it names on this machine. */
  private String copyLine(String line) {
    Matcher copy = COPY.matcher(line);
    if (!copy.matches() || copy.group(1).matches("\"?(/|\\{\\{).*")) {
      return line;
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
    List<Path> found;
    try (Stream<Path> tree = Files.walk(root, FileVisitOption.FOLLOW_LINKS)) {
      found = tree.filter(Files::isRegularFile).limit(MOST_FILES + 1).toList();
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
