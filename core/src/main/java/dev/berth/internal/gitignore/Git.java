package dev.berth.internal.gitignore;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.berth.internal.util.LocalPaths;
import dev.berth.internal.util.Threads;
import dev.berth.internal.util.Waits;
import java.io.IOException;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;

/** Finds a repository's tracked and exclude files, and its status. It runs git for most of that. */
public final class Git {
  private static final int NOT_SET = 1;
  private static final String[] STATUS = {
    "status",
    "--porcelain",
    "-z",
    "--no-renames",
    "-unormal",
    "--ignored=matching",
    "--ignore-submodules=none",
    "--",
    "."
  };

  private final Map<String, String> environment;
  private final Consumer<String> notices;

  public Git(Map<String, String> environment, Consumer<String> notices) {
    this.environment = environment;
    this.notices = notices;
  }

  /** Returns the user's ignore file and then the repository's own. Either may be missing. */
  List<Path> excludeFiles(Path top) throws IOException {
    Path git = top.resolve(".git");
    // In a worktree or a submodule, .git is a file that names the real folder.
    if (Files.isRegularFile(git, LinkOption.NOFOLLOW_LINKS)) {
      git = follow(top, git);
      if (Files.isRegularFile(git.resolve("commondir"))) {
        git = follow(git, git.resolve("commondir"));
      }
    }
    return List.of(usersIgnoreFile(top), git.resolve("info").resolve("exclude"));
  }

  /**
   * Returns the tracked paths below a folder, and the folders above them. Each char holds one byte.
   */
  public Set<String> tracked(Path folder) {
    Set<String> paths = new HashSet<>();
    try {
      for (String path : new String(run(folder, "ls-files", "-z"), ISO_8859_1).split("\0", -1)) {
        for (int end = path.length(); end > 0 && paths.add(path.substring(0, end)); ) {
          end = path.lastIndexOf('/', end - 1);
        }
      }
    } catch (IOException e) {
      notices.accept(
          "Cannot ask git about %s, so tracked files that a rule ignores are left out, and core.excludesFile is not read. %s"
              .formatted(folder, e.getMessage()));
    }
    return paths;
  }

  /** Returns nothing outside a repository, before its first commit, or if git cannot tell. */
  public Optional<GitStatus> status(Path folder) {
    if (IgnoreRules.repositoryOf(folder) == null) {
      return Optional.empty();
    }
    try {
      // It prints the prefix and then the commit, a line each. Only the prefix can hold a newline.
      String head = text(folder, "rev-parse", "--show-prefix", "--revs-only", "HEAD");
      int end = head.lastIndexOf('\n', head.length() - 2);
      String commit = head.substring(end + 1).strip();
      if (end < 0 || !commit.matches("[0-9a-f]+")) {
        return Optional.empty();
      }
      return Optional.of(GitStatus.parse(commit, head.substring(0, end), text(folder, STATUS)));
    } catch (IOException e) {
      notices.accept(
          "Cannot ask git about %s, so runs record no commit. %s"
              .formatted(folder, e.getMessage()));
      return Optional.empty();
    }
  }

  private String text(Path folder, String... arguments) throws IOException {
    return new String(run(folder, arguments), UTF_8);
  }

  /** Returns the user's ignore file, which may be missing. */
  Path usersIgnoreFile(Path top) {
    String named;
    try {
      named = text(top, "config", "-z", "--path", "core.excludesFile");
    } catch (IOException reportedByTracked) {
      named = "";
    }
    if (named.isEmpty()) {
      String home = environment.getOrDefault("HOME", System.getProperty("user.home"));
      String config = environment.getOrDefault("XDG_CONFIG_HOME", "");
      named = (config.isEmpty() ? home + "/.config" : config) + "/git/ignore";
    }
    return top.resolve(LocalPaths.path(top.getFileSystem(), named.replace("\0", "")));
  }

  private byte[] run(Path folder, String... arguments) throws IOException {
    if (!folder.getFileSystem().equals(FileSystems.getDefault())) {
      throw new IOException("It is not on a disk.");
    }
    // A repository's settings can name a program that git would start to watch the files.
    List<String> command = new ArrayList<>(List.of("git", "-c", "core.fsmonitor="));
    command.addAll(List.of(arguments));
    ProcessBuilder builder = new ProcessBuilder(command).directory(folder.toFile());
    builder.environment().putAll(environment);
    // In a git hook these name the repository that the hook runs for.
    builder.environment().keySet().removeAll(Set.of("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE"));
    // Otherwise git status locks the index, and the user's own git commit may fail meanwhile.
    builder.environment().put("GIT_OPTIONAL_LOCKS", "0");
    Process git = builder.start();
    try {
      git.getOutputStream().close();
      CompletableFuture<byte[]> errors = Threads.supply(git.getErrorStream()::readAllBytes);
      byte[] output = Waits.get(Threads.supply(git.getInputStream()::readAllBytes));
      int exitCode = Waits.get(Threads.supply(git::waitFor));
      if (exitCode != 0 && !(exitCode == NOT_SET && arguments[0].equals("config"))) {
        throw new IOException(new String(Waits.get(errors), UTF_8).strip());
      }
      return output;
    } finally {
      git.destroy();
    }
  }

  private static Path follow(Path from, Path pointer) throws IOException {
    String named = new String(Files.readAllBytes(pointer), UTF_8).replaceFirst("^gitdir:", "");
    return from.resolve(LocalPaths.path(from.getFileSystem(), named.strip()));
  }
}
