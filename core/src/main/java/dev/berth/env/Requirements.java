package dev.berth.env;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.berth.env.PipWords.Line;
import dev.berth.env.PipWords.Word;
import dev.berth.internal.text.Limits;
import dev.berth.spi.RecipeFiles;
import java.io.IOException;
import java.net.URLDecoder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.Iterator;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Gathers a requirements file and all that it names by relative paths into one folder. Each line
 * keeps its number, so that the tools' messages fit the user's file.
 */
final class Requirements {
  private static final Pattern ARCHIVE =
      Pattern.compile("(?i).*\\.(whl|zip|t[bgxl]z|tar(\\.(gz|bz2|xz|lz|lzma))?)");

  // Pip accepts any unambiguous prefix of a long option.
  private static final Pattern OPTION =
      Pattern.compile("(-[rcfei]|--(?:requirem|cons|f|e[dx]|in)[a-z-]*)(?:=|(?<=^-.)|$)(.*)");

  // The quantifiers are possessive, or a long run of spaces or brackets would take minutes.
  private static final Pattern REQUIREMENT =
      Pattern.compile(
          "(?<name>[\\w.-]++\\s*+(?<wanted>\\[[^]]*+])?\\s*+@\\s*+)?(?<place>[^;]*?)"
              + "(?<extras>\\[[^]\\[]*+])?(?<rest>(?<!\\s)(?:\\s*+;.*|\\s++-.*))?",
          Pattern.DOTALL);
  private static final Pattern ELSEWHERE =
      Pattern.compile("(?i)(file:)?[/\\\\~].*|.*\\$\\{.*|[a-z][a-z+]+:/.*|(git|hg|svn|bzr)\\+.*");
  private static final Pattern SUBDIRECTORY = Pattern.compile("subdirectory=([^&]*)");

  private static final int LONGEST_LINE = 256 << 10;

  private final Deque<Path> reading = new ArrayDeque<>();
  private final Path top;
  private final RequirementsLimits limits;
  private final LocalPackages locals = new LocalPackages();
  private RecipeFiles files = RecipeFiles.none();
  private int copies;
  private int constraints;

  private Requirements(Path top) {
    this.top = top;
    this.limits = new RequirementsLimits(top);
  }

  /** Returns the files of a venv, which start at {@code requirements.txt} if it has one. */
  static RequirementFiles ofPip(Path file) {
    Requirements gathered = new Requirements(file);
    if (LocalPackages.isMetadata(file) && Files.isRegularFile(file)) {
      gathered.locals.add(file.resolveSibling("."), "", "");
    } else {
      gathered.addPipFile("requirements.txt", file);
    }
    return gathered.locals.addTo(gathered.files);
  }

  /**
   * Returns the files of a conda environment, which start at {@code environment.yml}. With local
   * packages, Berth runs pip itself, so the pip section moves to {@code requirements.txt}.
   */
  static RequirementFiles ofConda(Path file) {
    Requirements gathered = new Requirements(file);
    List<String> lines = gathered.limits.lines(file, 0);
    if (lines.stream().noneMatch(line -> line.matches("[^#]*\\bdependencies[\"']?\\s*:.*"))) {
      throw new IllegalArgumentException(
          file + " has no \"dependencies:\". For a requirements.txt, use Venv.fromFile.");
    }
    CondaFile yml = new CondaFile(lines, line -> gathered.pipLine(file, line));
    return gathered.locals.addTo(
        gathered.locals.isEmpty()
            ? gathered.files.plus("environment.yml", yml.whole())
            : gathered
                .files
                .plus("environment.yml", yml.withoutPipSection())
                .plus("requirements.txt", yml.pipSection()));
  }

  private void addPipFile(String name, Path file) {
    Path whole = file.toAbsolutePath().normalize();
    if (reading.contains(whole)) {
      throw new IllegalArgumentException(file + " includes itself, by way of " + reading.peek());
    }
    List<String> lines = limits.lines(file, reading.size());
    if (lines.contains("dependencies:")) {
      throw new IllegalArgumentException(file + " is conda's. Use Conda.fromFile for it.");
    }
    reading.push(whole);
    StringBuilder text = new StringBuilder();
    for (Line line : PipWords.lines(lines)) {
      String moved = pipLine(file, line.text());
      text.append(
          moved.equals(line.text())
              ? String.join("\n", line.written()) + "\n"
              : moved + "\n".repeat(line.written().size()));
    }
    reading.pop();
    files = files.plus(name, text.toString());
  }

  /** Returns a line of pip's, pointed at the copies of whatever local files it names. */
  private String pipLine(Path file, String line) {
    Limits.check("A line of " + file, Limits.bytes(line), LONGEST_LINE, "Is it the right file?");
    return line.startsWith("-") ? options(file, line) : requirement(file, line);
  }

  private String options(Path file, String line) {
    List<String> result = new ArrayList<>();
    int copiesBefore = copies;
    Optional<Matcher> project = Optional.empty();
    for (Iterator<Word> words = PipWords.words(file, line).iterator(); words.hasNext(); ) {
      Word word = words.next();
      Matcher option = OPTION.matcher(word.value());
      if (!option.matches()) {
        result.add(word.written());
        continue;
      }
      String flag = option.group(1);
      String target = option.group(2);
      String written = word.written();
      if (target.isEmpty() && words.hasNext()) {
        Word next = words.next();
        target = next.value();
        written += " " + next.written();
      }
      if (target.isEmpty()) {
        throw new IllegalArgumentException(file + " has " + flag + " with nothing after it.");
      }
      if (!flag.matches("-e|--ed.*")) {
        result.add(copy(file, flag, target).map(name -> flag + " " + name).orElse(written));
      } else if (project.isEmpty() && isLocalEditable(target)) {
        project = Optional.of(REQUIREMENT.matcher(target)).filter(Matcher::matches);
      } else {
        result.add(written);
      }
    }
    if (project.isPresent()) {
      return addProject(file, project.get(), " " + String.join(" ", result));
    }
    return copies == copiesBefore ? line : String.join(" ", result);
  }

  private static boolean isLocalEditable(String target) {
    // The second is a URL with a name before it, or git@host:project.
    return !ELSEWHERE.matcher(target).matches()
        && !target.matches("(?i)[^/]*@\\s*+(?!file:[^/]|\\.).*");
  }

  /** Copies what an option names, if that is on this machine, and returns the copy's name. */
  private Optional<String> copy(Path file, String flag, String target) {
    if (ELSEWHERE.matcher(target).matches()) {
      return Optional.empty();
    }
    if (flag.matches("--?[rc].*")) {
      Path included = named(file, target, file);
      String name = ++copies + "-" + nameOf(included).replaceAll("[^\\w.-]", "_");
      int step = flag.matches("--?c.*") ? 1 : 0;
      constraints += step;
      addPipFile(name, included);
      constraints -= step;
      return Optional.of(name);
    }
    if (flag.matches("--?f.*")) {
      return Optional.of(addArchives(named(file, target, file, top)));
    }
    if (!isUrl(target) && !Files.isDirectory(top.resolveSibling(target))) {
      return Optional.empty();
    }
    throw new IllegalArgumentException(
        "%s names an index on this machine: \"%s\". For a folder of wheels, use --find-links."
            .formatted(file, target));
  }

  private String requirement(Path file, String line) {
    Matcher parts = REQUIREMENT.matcher(line);
    if (!parts.matches() || ELSEWHERE.matcher(parts.group("place")).matches()) {
      return line;
    }
    String place = parts.group("place").strip();
    int fragment = isUrl(place) && place.contains("#") ? place.indexOf('#') : place.length();
    String path = place.substring(0, fragment);
    if (!ARCHIVE.matcher(path).matches()) {
      boolean folder = isUrl(path) || path.matches("\\..*|.*[/\\\\].+|.+/");
      return folder ? addProject(file, parts, "") : line;
    }
    // Pip looks in its working directory, which is most often that of the first file.
    Path archive = named(file, path, top, file);
    String name = ++copies + "/" + nameOf(archive);
    limits.addArchives(1);
    files = files.plus(name, archive);
    // Old versions of pip take no relative URL after a name, so a path is used where one will do.
    String moved =
        fragment == place.length()
            ? "./" + name + group(parts, "wanted")
            : group(parts, "name") + "file:" + name + place.substring(fragment);
    return moved + group(parts, "extras") + group(parts, "rest");
  }

  private static String group(Matcher matcher, String name) {
    return Objects.requireNonNullElse(matcher.group(name), "");
  }

  /** Takes a project folder out of pip's hands, and returns the line that stays in its place. */
  private String addProject(Path file, Matcher parts, String options) {
    if (constraints > 0) {
      throw new IllegalArgumentException(
          "%s holds constraints, which cannot name a folder: \"%s\". Move that line to the requirements."
              .formatted(file, parts.group()));
    }
    String[] place = parts.group("place").strip().split("#(?=egg=|subdirectory=)", 2);
    Matcher inside = SUBDIRECTORY.matcher(place.length > 1 ? place[1] : "");
    String target = place[0] + (inside.find() ? "/" + inside.group(1) : "");
    List<Path> places = new ArrayList<>(places(target, top, file));
    // A file such as requirements/dev.txt is written for a pip that runs one folder up.
    places.add(places(target, top.resolveSibling("..").resolve("file")).get(0));
    Path folder =
        places.stream()
            .filter(LocalPackages::isProject)
            .findFirst()
            .orElseThrow(
                () ->
                    new IllegalArgumentException(
                        "%s names \"%s\", and there is no pyproject.toml, setup.py or setup.cfg in %s on this machine."
                            .formatted(file, target, places.get(0).toAbsolutePath().normalize())));
    String extras = (group(parts, "wanted") + group(parts, "extras")).replace("][", ",");
    return locals.add(folder, extras.replaceAll("[\\[\\]]", ""), group(parts, "rest") + options);
  }

  private String addArchives(Path place) {
    String name = Integer.toString(++copies);
    boolean single = Files.isRegularFile(place) && isArchive(place);
    try (Stream<Path> entries = single ? Stream.of(place) : Files.list(place)) {
      List<Path> archives =
          entries
              .filter(Requirements::isArchive)
              .limit(RequirementsLimits.MOST_ARCHIVES + 1)
              .toList();
      limits.addArchives(archives.size());
      for (Path entry : archives) {
        files = files.plus(name + "/" + nameOf(entry), entry);
      }
    } catch (IOException e) {
      throw new IllegalArgumentException(
          "%s cannot be read as a folder (%s). Give --find-links a folder of wheels, or a URL."
              .formatted(place, e),
          e);
    }
    return "./" + name;
  }

  private static boolean isArchive(Path path) {
    return ARCHIVE.matcher(nameOf(path)).matches();
  }

  private static String nameOf(Path path) {
    return String.valueOf(path.getFileName());
  }

  private static boolean isUrl(String target) {
    return target.regionMatches(true, 0, "file:", 0, 5);
  }

  /** Returns where a target may be: beside each of some files, or in this program's directory. */
  private static List<Path> places(String target, Path... beside) {
    // In a URL's path, + is no space, and a % that starts no escape is itself.
    String relative =
        isUrl(target)
            ? URLDecoder.decode(
                target.substring(5).replaceAll("%(?!\\p{XDigit}{2})", "%25").replace("+", "%2B"),
                UTF_8)
            : target;
    Path path = Path.of(relative.replace('\\', '/'));
    return Stream.concat(Stream.of(beside).map(each -> each.resolveSibling(path)), Stream.of(path))
        .toList();
  }

  private static Path named(Path file, String target, Path... beside) {
    List<Path> places = places(target, beside);
    for (Path place : places) {
      if (Files.exists(place)) {
        return place;
      }
    }
    throw new IllegalArgumentException(
        "%s names \"%s\", and there is no %s on this machine."
            .formatted(file, target, places.get(0).toAbsolutePath().normalize()));
  }
}
