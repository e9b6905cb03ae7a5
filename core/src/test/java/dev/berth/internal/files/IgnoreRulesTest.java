package dev.berth.internal.files;

import static dev.berth.internal.files.LocalFilesFixture.put;
import static dev.berth.internal.files.LocalFilesFixture.run;
import static java.util.stream.Collectors.joining;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.berth.ClusterException;
import dev.berth.internal.files.LocalFile.Kind;
import dev.berth.internal.gitignore.Git;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class IgnoreRulesTest {
  private static final List<String> FOLDERS = List.of("a", "b", "a.c");
  private static final List<String> FILES =
      List.of("ab", "b.c", "c", "a b", "c ", "#a", "!a", "*", "[a]", "-", "1", "a\\");
  private static final List<String> PIECES =
      List.of(
          "a",
          "a",
          "b",
          "b",
          "c",
          ".c",
          "*",
          "*",
          "*",
          "?",
          "/",
          "/",
          "/**",
          "/**/",
          "[ab]",
          "[!a]",
          "[^a-b]",
          "[a-c]",
          "[c-a]",
          "[]a]",
          "[a-]",
          "[",
          "[[:digit:]]",
          "[[:alpha:]-]",
          "[[:nope:]]",
          "[\\*]",
          "\\*",
          "\\[a]",
          "\\ ",
          " ",
          "\\#",
          "#",
          "\\!",
          "\\",
          "\\\\");

  @TempDir Path top;

  @Test
  void leavesOutExactlyWhatGitIgnores() throws Exception {
    run(top, "git", "init", "-q");
    run(top, "git", "config", "core.ignoreCase", "false");
    List<Path> ruleFiles = new ArrayList<>(List.of(top.resolve(".git/info/exclude")));
    grow(top, 2, ruleFiles);
    Random random = new Random(5);
    int all = kept(top).size();
    int partly = 0;
    for (int round = 0; round < 150; round++) {
      StringBuilder shown = new StringBuilder();
      for (Path file : ruleFiles) {
        String end = random.nextInt(4) == 0 ? "\r\n" : "\n";
        String rules =
            (random.nextInt(9) == 0 ? "\uFEFF" : "")
                + Stream.generate(() -> rule(random)).limit(random.nextInt(5)).collect(joining(end))
                + end;
        put(file.getParent(), file.getFileName().toString(), rules);
        shown.append("\n== ").append(top.relativize(file)).append('\n').append(rules);
      }
      List<String> byGit = keptByGit(top);
      assertEquals(byGit, kept(top), shown.toString());
      partly += byGit.size() > 20 && byGit.size() < all ? 1 : 0;
    }
    assertTrue(partly > 75, "Too few rounds ignore some files and keep others: " + partly);
  }

  @Test
  void aFolderInsideARepositoryFollowsItsRulesUnlessTheyIgnoreAllOfIt() throws Exception {
    run(top, "git", "init", "-q");
    put(top, ".gitignore", "*.log\n/code/build\nprivate/\n");
    for (String file : List.of("code/a.py", "code/a.log", "code/build/x", "private/a.log")) {
      put(top, file, "");
    }
    assertEquals(keptByGit(top.resolve("code")), kept(top.resolve("code")));
    assertEquals(List.of("a.log"), kept(top.resolve("private")));
  }

  @Test
  void aWorktreeFollowsItsRepositorysExcludeFile() throws Exception {
    run(top, "git", "init", "-q", "main");
    Path main = top.resolve("main");
    run(
        main,
        "git",
        "-c",
        "user.name=a",
        "-c",
        "user.email=a@b",
        "commit",
        "--allow-empty",
        "-qm",
        "a");
    run(main, "git", "worktree", "add", "-q", "../side");
    put(main, ".git/info/exclude", "secret\n");
    put(top, "side/secret", "");
    put(top, "side/open", "");
    assertEquals(List.of("open"), kept(top.resolve("side")));
  }

  @Test
  void aNestedRepositoryAnswersOnlyToItsOwnRules() throws Exception {
    put(top, ".gitignore", "*.json\n.gitignore");
    put(top, "lib/.git/info/exclude", "*.o");
    put(top, "lib/config.json", "");
    put(top, "lib/a.o", "");
    assertEquals(List.of("lib/config.json"), kept(top));
  }

  @Test
  void trackedFilesGoAndTheUsersOwnIgnoreFileCounts(@TempDir Path home) throws Exception {
    run(top, "git", "init", "-q");
    put(top, ".gitignore", "*.csv\ndata/\n");
    for (String file :
        List.of("a.csv", "b.csv", "data/x/kept", "data/x/other", ".env", "sub/c.csv")) {
      put(top, file, "");
    }
    put(top, "data/x/.gitignore", "!other");
    run(top, "git", "add", "-f", "a.csv", "data/x/kept", "sub/c.csv");
    assertEquals(keptByGit(top), kept(top));
    assertEquals(List.of("c.csv"), kept(top.resolve("sub")));

    List<String> withoutEnv = List.of(".gitignore", "a.csv", "data/x/kept", "sub/c.csv");
    Files.move(put(home, ".config/git/ignore", ".env"), home.resolve("mine"));
    put(home, ".gitconfig", "[core]\nexcludesFile = ~/mine\n");
    assertEquals(withoutEnv, kept(top, home, notice -> {}));
    Files.delete(home.resolve(".gitconfig"));
    put(home, ".config/git/ignore", ".env");
    assertEquals(withoutEnv, kept(top, home, notice -> {}));
  }

  @Test
  void anIndexThatGitCannotReadGivesANotice() throws Exception {
    run(top, "git", "init", "-q");
    put(top, ".git/index", "damaged");
    put(top, "a", "");
    List<String> notices = new ArrayList<>();
    assertEquals(List.of("a"), kept(top, top, notices::add));
    assertTrue(notices.get(0).startsWith("Cannot ask git"), notices.toString());
  }

  @Test
  void theUsersOwnIgnoreFileCountsInAProjectThatItsRepositoryIgnores(@TempDir Path home)
      throws Exception {
    run(top, "git", "init", "-q");
    put(top, ".gitignore", "private/\n*.log\n");
    put(top, "private/.env", "");
    put(top, "private/a.log", "");
    put(home, ".config/git/ignore", ".env");
    assertEquals(List.of("a.log"), kept(top.resolve("private"), home, notice -> {}));
  }

  @Test
  void aGitThatOnlyExitsWithOneGivesANotice() throws Exception {
    Path stub = put(top, "bin/git", "#!/bin/sh\necho No developer tools >&2\nexit 1\n");
    Files.setAttribute(stub, "unix:mode", 0755);
    String java = Path.of(System.getProperty("java.home"), "bin", "java").toString();
    String classPath = System.getProperty("java.class.path");
    String notices =
        run(top, "env", "PATH=" + stub.getParent(), java, "-cp", classPath, Ask.class.getName());
    assertTrue(notices.matches("Cannot ask git.*No developer tools\n"), notices);
  }

  /** Prints the notices about the current folder. Java finds git by the PATH that it began with. */
  static final class Ask {
    public static void main(String[] arguments) {
      new Git(Map.of(), System.out::println).tracked(Path.of("."));
    }

    private Ask() {}
  }

  @Test
  void aHugeIgnoreFileGivesAResultOrItsLimitInASmallHeap() throws Exception {
    Map<String, String> rules =
        Map.of(
            "names", lines(200_000, "data/%09d"),
            "stars", lines(5000, "*a".repeat(40) + "%d*") + "data/*1",
            "brackets", lines(20_000, "[a][b][c][d][e][f]%d") + "data/*1",
            "long", "x".repeat(200_000) + "\ndata/*1",
            "bytes", "#".repeat(5 << 20),
            "rules", lines(300_000, "%d"),
            "wildcards", lines(200_000, "*.%09d"),
            "line", "[".repeat(200_000));
    for (Map.Entry<String, String> project : rules.entrySet()) {
      put(top, project.getKey() + "/.gitignore", project.getValue());
      put(top, project.getKey() + "/data/000000001", "");
      put(top, project.getKey() + "/" + "a".repeat(200), "");
    }
    String java = Path.of(System.getProperty("java.home"), "bin", "java").toString();
    String classPath = System.getProperty("java.class.path");
    assertEquals(
        """
        brackets: 2
        bytes: 4 MiB
        line: 4,096 bytes in a rule with wildcards
        long: 2
        names: 2
        rules: 250,000 rules
        stars: 2
        wildcards: 512 KiB of rules with wildcards
        """,
        run(
            top,
            java,
            "-Xmx64m",
            "-XX:TieredStopAtLevel=1",
            "-cp",
            classPath,
            Count.class.getName()));
  }

  /** Prints, for each project in the current folder, how many files it keeps or the limit. */
  static final class Count {
    public static void main(String[] arguments) throws IOException {
      for (String project : LocalFilesFixture.names(Path.of("."))) {
        try {
          System.out.println(project + ": " + kept(Path.of(project)).size());
        } catch (ClusterException e) {
          System.out.println(
              project + ": " + e.getMessage().replaceAll(".*which is |\\. Ignore.*", ""));
        }
      }
    }

    private Count() {}
  }

  private static String lines(int count, String format) {
    return IntStream.range(0, count).mapToObj(format::formatted).collect(joining("\n", "", "\n"));
  }

  private static void grow(Path folder, int depth, List<Path> ruleFiles) throws IOException {
    for (String name : FILES) {
      put(folder, name, "");
    }
    if (depth > 0) {
      ruleFiles.add(Files.createFile(folder.resolve(".gitignore")));
      for (String name : FOLDERS) {
        grow(folder.resolve(name), depth - 1, ruleFiles);
      }
    }
  }

  private static String rule(Random random) {
    return (random.nextInt(3) == 0 ? "!" : "")
        + (random.nextInt(6) == 0 ? "**/" : "")
        + random
            .ints(1 + random.nextInt(3), 0, PIECES.size())
            .mapToObj(PIECES::get)
            .collect(joining());
  }

  private static List<String> kept(Path project) throws IOException {
    return kept(project, Path.of("/dev/null"), notice -> {});
  }

  private static List<String> kept(Path project, Path home, Consumer<String> notices)
      throws IOException {
    Map<String, String> environment =
        Map.of("HOME", home.toString(), "XDG_CONFIG_HOME", "", "GIT_CONFIG_NOSYSTEM", "1");
    return LocalTree.withoutIgnored(project, new Git(environment, notices)).files().stream()
        .filter(file -> file.kind() != Kind.FOLDER)
        .map(file -> file.name().substring(1))
        .sorted()
        .toList();
  }

  private static List<String> keptByGit(Path project) throws Exception {
    String listed =
        run(project, "git", "ls-files", "-z", "--cached", "--others", "--exclude-standard");
    return Stream.of(listed.split("\0")).filter(name -> !name.isEmpty()).sorted().toList();
  }
}
