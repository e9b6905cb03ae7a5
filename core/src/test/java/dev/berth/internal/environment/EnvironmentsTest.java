package dev.berth.internal.environment;

import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.berth.ClusterException;
import dev.berth.Command;
import dev.berth.Environment;
import dev.berth.Profile;
import dev.berth.internal.util.Reporter;
import dev.berth.internal.util.Threads;
import dev.berth.spi.Layer;
import dev.berth.spi.Recipe;
import dev.berth.spi.RecipeFiles;
import dev.berth.spi.Reply;
import dev.berth.spi.Script;
import dev.berth.spi.Site;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class EnvironmentsTest {
  private record Counted(Path control, String name) implements Layer {
    @Override
    public Recipe recipe(Site site, List<Layer> outer) {
      return Recipe.of("counted", Script.read(getClass().getResourceAsStream("counted.sh")))
          .environmentFrom(RecipeFiles.none())
          .input("name", name)
          .setting("control", control.toString());
    }
  }

  @TempDir Path folder;
  private final List<String> news = new CopyOnWriteArrayList<>();
  private LocalShell shell;
  private Environments environments;

  @AfterEach
  void close() throws IOException {
    Files.deleteIfExists(folder.resolve("hold"));
    shell.close();
  }

  @Test
  void fiftyTasksCauseOneBuildAndNoneSeesItHalfMade() throws Exception {
    Command command = stagedOnNode();
    for (Reply reply : runTogether(command, 50)) {
      assertEquals("a:1:whole;", reply.stdout(), reply.stderr());
    }
    assertEquals(List.of("a"), builds());
  }

  @Test
  void tasksShareAFailedBuildAndLaterWorkTriesAgain() throws Exception {
    Command command = stagedOnNode();
    Path queued = shell.write(command);
    Files.createFile(folder.resolve("fail"));
    List<Reply> replies = runTogether(command, 5);
    replies.add(shell.run(queued, Map.of()));
    for (Reply reply : replies) {
      assertEquals(1, reply.exitCode());
      assertEquals("", reply.stdout());
      assertTrue(reply.stderr().contains("no such package"), reply.stderr());
    }
    assertEquals(1, builds().size());

    assertEquals(1, shell.run(queued, Map.of("BERTH_ATTEMPT", "2")).exitCode());
    assertEquals(2, builds().size());

    Files.delete(folder.resolve("fail"));
    Path later = shell.write(command);
    Files.setLastModifiedTime(later, FileTime.from(Instant.now().plusSeconds(2)));
    assertEquals("a:3:whole;", shell.run(later, Map.of()).stdout());
  }

  @Test
  void aBuilderThatIsSignalledHandsOverAtOnce() throws Exception {
    assertEquals("a:2:whole;", runAfterEndingTheBuilder("TERM", "3600").stdout());
  }

  @Test
  void aBuilderThatFallsSilentIsPassedBy() throws Exception {
    assertEquals("a:2:whole;", runAfterEndingTheBuilder("KILL", "1").stdout());
  }

  @Test
  void theLoginNodeBuildsOnceAndStreamsTheOutput() throws Exception {
    connect("login");
    Environment env = layer("a");
    Files.createFile(folder.resolve("hold"));
    List<CompletableFuture<Void>> callers =
        Stream.generate(() -> Threads.run(() -> environments.stage(env))).limit(8).toList();
    until(() -> news.contains("building a in ''"));
    assertFalse(callers.stream().anyMatch(CompletableFuture::isDone));
    Files.delete(folder.resolve("hold"));
    callers.forEach(CompletableFuture::join);

    new Environments(() -> shell.host, new Reporter(progress -> {})).stage(env);
    Reply reply = shell.run(show(env));
    assertEquals("a:1:whole;", reply.stdout());
    assertEquals("", reply.stderr());
    assertEquals(List.of("a"), builds());
  }

  @Test
  void aFailedBuildOnTheLoginNodeThrowsTheToolsWordsAndIsTriedAgain() throws Exception {
    connect("login");
    Files.createFile(folder.resolve("fail"));
    ClusterException failure =
        assertThrows(ClusterException.class, () -> environments.stage(layer("a")));
    assertTrue(failure.getMessage().contains("no such package"), failure.getMessage());

    Files.delete(folder.resolve("fail"));
    environments.stage(layer("a"));
    assertEquals("a:2:whole;", shell.run(show(layer("a"))).stdout());
  }

  @Test
  void anInnerLayerIsBuiltInsideEachOuterOne() throws Exception {
    connect("login");
    environments.stage(layer("a").then(layer("inner")));
    environments.stage(layer("b").then(layer("inner")));
    environments.stage(layer("a").then(layer("other")));
    assertEquals(List.of("a", "inner", "b", "inner", "other"), builds());
    assertFalse(kept().toString().contains(".lock"));
    assertTrue(news.contains("building inner in 'b:1:whole;'"), news.toString());
  }

  @Test
  void aRebuildLeavesTheOldBuildInUseUntilItIsComplete() throws Exception {
    connect("login");
    Environment env = layer("a").then(layer("b"));
    environments.stage(env);
    Files.createFile(folder.resolve("hold"));
    CompletableFuture<Void> rebuild = Threads.run(() -> prepare(env, true));
    until(() -> builds().size() == 3);
    assertEquals("a:1:whole;b:1.1:whole;", shell.run(show(env)).stdout());

    Files.delete(folder.resolve("hold"));
    rebuild.join();
    prepare(env, false);
    assertEquals("a:2:whole;b:2.1:whole;", shell.run(show(env)).stdout());
    assertEquals(List.of("a", "b", "a", "b"), builds());
    assertEquals(
        2,
        kept().stream()
            .filter(
                home ->
                    Files.exists(home.resolve("1/prefix/made"))
                        || Files.exists(home.resolve("1.1/prefix/made")))
            .count());
  }

  @Test
  void anEnvironmentThatWasRemovedComesBack() throws Exception {
    connect("login");
    environments.stage(layer("a"));
    shell.host.run(Script.line("rm -r \"$1\"").with(shell.host.workDir())).orThrow("rm");
    environments.forget();
    environments.stage(layer("a"));
    assertEquals("a:1:whole;", shell.run(show(layer("a"))).stdout());
  }

  private Reply runAfterEndingTheBuilder(String signal, String silence) throws Exception {
    Command command = stagedOnNode();
    Files.createFile(folder.resolve("hold"));
    Process builder = shell.start(shell.write(command), Map.of());
    until(() -> builds().size() == 1);
    long group = builder.children().findFirst().orElseThrow().pid();
    shell.host.run(Script.line("kill -" + signal + " -- -" + group)).orThrow("kill");
    builder.waitFor();
    Files.delete(folder.resolve("hold"));
    return shell.run(shell.write(command), Map.of("BERTH_BUILD_SILENCE", silence));
  }

  private List<Reply> runTogether(Command command, int count) throws Exception {
    Files.createFile(folder.resolve("hold"));
    List<Path> scripts = new ArrayList<>();
    List<Process> processes = new ArrayList<>();
    for (int i = 0; i < count; i++) {
      scripts.add(shell.write(command));
      processes.add(shell.start(scripts.get(i), Map.of()));
    }
    for (Path script : scripts) {
      until(() -> Files.size(script.resolveSibling("err")) > 0);
    }
    Files.delete(folder.resolve("hold"));
    List<Reply> replies = new ArrayList<>();
    for (int i = 0; i < count; i++) {
      replies.add(shell.finish(scripts.get(i), processes.get(i)));
    }
    return replies;
  }

  private Command stagedOnNode() throws IOException {
    connect("node");
    environments.stage(layer("a"));
    assertEquals(List.of(), builds());
    return show(layer("a"));
  }

  private void connect(String buildOn) {
    shell = new LocalShell(folder, Profile.local().with("buildOn", buildOn));
    environments =
        new Environments(() -> shell.host, new Reporter(told -> news.add(told.message())));
  }

  private void prepare(Environment env, boolean again) {
    environments.prepare(
        Command.of("true").in(env),
        again,
        resources -> {
          throw new AssertionError("The login node builds.");
        });
  }

  private Environment layer(String name) {
    return new Counted(folder, name);
  }

  private static Command show(Environment env) {
    return Command.shell("printf %s \"$LAYERS\"").in(env);
  }

  private List<String> builds() throws IOException {
    Path file = folder.resolve("builds");
    return Files.exists(file) ? Files.readAllLines(file) : List.of();
  }

  private List<Path> kept() throws IOException {
    try (Stream<Path> entries = Files.list(Path.of(shell.host.workDir(), "envs"))) {
      return entries.toList();
    }
  }

  private static void until(Callable<Boolean> condition) {
    await()
        .atMost(Duration.ofMinutes(2))
        .pollDelay(Duration.ZERO)
        .pollInterval(Duration.ofMillis(100))
        .until(condition);
  }
}
