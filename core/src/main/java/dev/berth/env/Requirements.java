package dev.berth.env;

import dev.berth.spi.RecipeFiles;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Gathers a requirements file and all that it names by relative paths into one folder. Each line
 * keeps its number, so that the tools' messages fit the user's file.
 */
final class Requirements {
  private static final String ARCHIVE = "\\.(?:whl|zip|tar\\.gz|tar\\.bz2|tgz)";
  private static final Pattern COMMENT = Pattern.compile("(^|\\s)#.*");
  private static final Pattern OPTION =
      Pattern.compile(
          "(--requirement|--constraint|--find-links|--editable|-[rcfe])(?:\\s*=\\s*|\\s*)(.+)");
  private static final Pattern LOCAL_ARCHIVE =
      Pattern.compile("([^-@][^@]*?" + ARCHIVE + ")((?:\\[|\\s|;).*)?");
  private static final Pattern ELSEWHERE = Pattern.compile("(/|~|\\$\\{|[a-z][a-z+]+:/|git\\+).*");
  private static final Pattern PIP_SECTION = Pattern.compile("(\\s*)-\\s+[\"']?pip[\"']?\\s*:\\s*");
  private static final Pattern LIST_ITEM = Pattern.compile("(\\s*)-\\s+(.*)");

  private final Deque<Path> reading = new ArrayDeque<>();
  private RecipeFiles files = RecipeFiles.none();
  private int copies;

  private Requirements() {}

  /** Returns the files of a venv, which start at {@code requirements.txt}. */
  static RecipeFiles ofPip(Path file) {
    Requirements gathered = new Requirements();
    gathered.addPipFile("requirements.txt", file);
    return gathered.files;
  }

  /** Returns the files of a conda environment, which start at {@code environment.yml}. */
  static RecipeFiles ofConda(Path file) {
    List<String> lines = lines(file);
    if (!listsDependencies(lines)) {
      throw new IllegalArgumentException(
          file + " has no \"dependencies:\". For a requirements.txt, use Venv.fromFile.");
    }
    Requirements gathered = new Requirements();
    StringBuilder text = new StringBuilder();
    int pipIndent = Integer.MAX_VALUE;
    for (String line : lines) {
      String bare = COMMENT.matcher(line).replaceFirst("");
      Matcher item = LIST_ITEM.matcher(bare);
      if (item.matches() && item.group(1).length() > pipIndent) {
        String written = unquoted(item.group(2).strip());
        String moved = gathered.pipLine(file, written);
        text.append(moved.equals(written) ? line : item.group(1) + "- " + moved);
      } else {
        if (!bare.isBlank()) {
          Matcher section = PIP_SECTION.matcher(bare);
          pipIndent = section.matches() ? section.group(1).length() : Integer.MAX_VALUE;
        }
        text.append(line.matches("(name|prefix)\\s*:.*") ? "" : line);
      }
      text.append('\n');
    }
    return gathered.files.plus("environment.yml", text.toString().stripTrailing() + "\n");
  }

  private static boolean listsDependencies(List<String> lines) {
    return lines.stream().anyMatch(line -> line.matches("[^#]*\\bdependencies[\"']?\\s*:.*"));
  }

  // Text copied from a web page has no-break spaces, which neither pip nor conda reads as spaces.
  private static List<String> lines(Path file) {
    String text = RecipeFiles.readText(file).replace('\u00a0', ' ').replace("\uFEFF", "");
    return text.stripTrailing().lines().map(String::stripTrailing).toList();
  }

  private void addPipFile(String name, Path file) {
    Path whole = file.toAbsolutePath().normalize();
    if (reading.contains(whole)) {
      throw new IllegalArgumentException(file + " includes itself, by way of " + reading.peek());
    }
    List<String> lines = lines(file);
    if (lines.contains("dependencies:")) {
      throw new IllegalArgumentException(file + " is conda's. Use Conda.fromFile for it.");
    }
    reading.push(whole);
    StringBuilder text = new StringBuilder();
    lines.forEach(line -> text.append(pipLine(file, line)).append('\n'));
    reading.pop();
    files = files.plus(name, text.toString());
  }

  /** Returns a line of pip's, pointed at the copy of whatever local file it names. */
  private String pipLine(Path file, String line) {
    String bare = COMMENT.matcher(line).replaceFirst("").strip();
    Matcher option = OPTION.matcher(bare);
    boolean isOption = option.matches();
    String target = isOption ? unquoted(option.group(2)) : bare;
    if (ELSEWHERE.matcher(target).matches()) {
      return line;
    }
    String flag = isOption ? option.group(1) : "";
    Matcher archive = LOCAL_ARCHIVE.matcher(target);
    if (flag.matches("-[rc]|--requirement|--constraint")) {
      Path included = named(file, target);
      String name = ++copies + "-" + included.getFileName().toString().replaceAll("[^\\w.-]", "_");
      addPipFile(name, included);
      return flag + " " + name;
    }
    if (flag.matches("-f|--find-links")) {
      return flag + " " + addArchives(named(file, target));
    }
    if (!isOption && archive.matches()) {
      Path local = named(file, archive.group(1));
      String name = ++copies + "/" + local.getFileName();
      files = files.plus(name, local);
      return "./" + name + target.substring(archive.end(1));
    }
    if (target.startsWith(".") || (isOption && !target.contains("@"))) {
      throw new IllegalArgumentException(
          ("%s installs a project folder of this machine: \"%s\". Copy the project with"
                  + " cluster.files().sync(...) and run in it, or name its path on the cluster.")
              .formatted(file, bare));
    }
    return line;
  }

  private String addArchives(Path folder) {
    String name = Integer.toString(++copies);
    try (Stream<Path> entries = Files.list(folder)) {
      for (Path entry : entries.filter(e -> e.toString().matches(".*" + ARCHIVE)).toList()) {
        files = files.plus(name + "/" + entry.getFileName(), entry);
      }
    } catch (IOException e) {
      throw new IllegalArgumentException(folder + " cannot be read as a folder: " + e, e);
    }
    return "./" + name;
  }

  private static Path named(Path file, String target) {
    Path path = file.resolveSibling(target.replaceFirst("^file:", "").replace('\\', '/'));
    if (!Files.exists(path)) {
      throw new IllegalArgumentException(
          "%s names \"%s\", and there is no %s on this machine."
              .formatted(file, target, path.toAbsolutePath().normalize()));
    }
    return path;
  }

  private static String unquoted(String text) {
    return text.replaceFirst("^([\"'])(.*)\\1$", "$2");
  }
}
