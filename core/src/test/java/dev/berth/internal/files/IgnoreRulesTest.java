package dev.berth.internal.files;

import static dev.berth.internal.files.LocalFilesFixture.put;
import static dev.berth.internal.files.LocalFilesFixture.run;
import static java.util.stream.Collectors.joining;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.berth.internal.files.LocalFile.Kind;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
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
  void manyStarsDoNotTakeForever() {
    assertFalse(new Glob("*a".repeat(40) + "b*").matches("a".repeat(250)));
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
    return LocalTree.withoutIgnored(project).stream()
        .filter(file -> file.kind() != Kind.FOLDER)
        .map(file -> file.name().substring(1))
        .sorted()
        .toList();
  }

  private static List<String> keptByGit(Path project) throws Exception {
    String listed = run(project, "git", "ls-files", "-z", "--others", "--exclude-standard");
    return Stream.of(listed.split("\0")).filter(name -> !name.isEmpty()).sorted().toList();
  }
}
