package dev.berth.internal.files;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_16;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** What git ignores in one folder, by the rules of that folder and those above it. Immutable. */
final class IgnoreRules {
  static final IgnoreRules NONE = new IgnoreRules("", List.of());

  /** A line of an ignore file. The first {@code depth} bytes of a path name that file's folder. */
  private record Rule(Glob glob, int depth, boolean anchored, boolean foldersOnly, boolean keeps) {}

  private final String path;
  private final List<Rule> rules;

  private IgnoreRules(String path, List<Rule> rules) {
    this.path = path;
    this.rules = rules;
  }

  /** Returns the rules in a project's top folder, which may lie deep inside a repository. */
  static IgnoreRules of(Path project) throws IOException {
    Path top = project;
    while (top != null && !Files.exists(top.resolve(".git"))) {
      top = top.getParent();
    }
    if (top == null) {
      return NONE.withFilesOf(project);
    }
    IgnoreRules rules = NONE.withFilesOf(top);
    for (int depth = top.getNameCount(); depth < project.getNameCount(); depth++) {
      Path step = project.getName(depth);
      String name = LocalNames.text(step);
      // The user asked for this folder, so a repository that ignores all of it has no say.
      if (rules.ignores(name, true)) {
        return NONE.withFilesOf(project);
      }
      top = top.resolve(step);
      rules = rules.inside(name, top);
    }
    return rules;
  }

  /** Returns the rules in a folder that lies in this one. */
  IgnoreRules inside(String name, Path folder) throws IOException {
    return new IgnoreRules(path + bytes(name) + "/", rules).withFilesOf(folder);
  }

  /** Tells whether an entry of this folder is left out. */
  boolean ignores(String name, boolean isFolder) {
    if (name.equals(".git")) {
      return true;
    }
    String own = bytes(name);
    String whole = path + own;
    for (int i = rules.size() - 1; i >= 0; i--) {
      Rule rule = rules.get(i);
      if ((isFolder || !rule.foldersOnly)
          && rule.glob.matches(rule.anchored ? whole.substring(rule.depth) : own)) {
        return !rule.keeps;
      }
    }
    return false;
  }

  private IgnoreRules withFilesOf(Path folder) throws IOException {
    Path git = folder.resolve(".git");
    // A submodule or a nested clone answers only to its own rules.
    IgnoreRules outer = Files.exists(git) ? NONE.with(excludeFile(git)) : this;
    Path own = folder.resolve(".gitignore");
    return Files.isSymbolicLink(own) ? outer : outer.with(own);
  }

  /** In a worktree or a submodule, .git is a file that names the real folder. */
  private static Path excludeFile(Path git) throws IOException {
    Path folder = git;
    if (Files.isRegularFile(git, LinkOption.NOFOLLOW_LINKS)) {
      folder = follow(git.resolveSibling("."), git);
      if (Files.isRegularFile(folder.resolve("commondir"))) {
        folder = follow(folder, folder.resolve("commondir"));
      }
    }
    return folder.resolve("info").resolve("exclude");
  }

  private static Path follow(Path from, Path pointer) throws IOException {
    String named = new String(Files.readAllBytes(pointer), UTF_8).replaceFirst("^gitdir:", "");
    return from.resolve(LocalNames.path(from.getFileSystem(), named.strip()));
  }

  private IgnoreRules with(Path file) throws IOException {
    if (!Files.isRegularFile(file)) {
      return this;
    }
    List<Rule> all = new ArrayList<>(rules);
    for (String line : decode(Files.readAllBytes(file)).split("\r?\n", -1)) {
      if (!line.isEmpty() && !line.startsWith("#")) {
        all.add(parse(withoutTrailingSpaces(line)));
      }
    }
    return new IgnoreRules(path, all);
  }

  private Rule parse(String line) {
    boolean keeps = line.startsWith("!");
    String pattern = line.substring(keeps ? 1 : 0);
    boolean foldersOnly = pattern.endsWith("/");
    pattern = pattern.substring(0, pattern.length() - (foldersOnly ? 1 : 0));
    boolean anchored = pattern.contains("/");
    Glob glob = new Glob(pattern.substring(pattern.startsWith("/") ? 1 : 0));
    return new Rule(glob, path.length(), anchored, foldersOnly, keeps);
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

  /** PowerShell's {@code echo x > .gitignore} writes UTF-16. */
  private static String decode(byte[] content) {
    String raw = new String(content, ISO_8859_1);
    if (raw.startsWith("\377\376") || raw.startsWith("\376\377")) {
      return bytes(new String(content, UTF_16));
    }
    return raw.startsWith("\357\273\277") ? raw.substring(3) : raw;
  }

  private static String bytes(String text) {
    return new String(text.getBytes(UTF_8), ISO_8859_1);
  }
}
