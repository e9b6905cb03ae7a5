package dev.berth.testkit.contract;

import static dev.berth.Berth.gpu;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.berth.Allocation;
import dev.berth.Cluster;
import dev.berth.ClusterException;
import dev.berth.Command;
import dev.berth.CommandFailedException;
import dev.berth.ConnectOptions;
import dev.berth.Execution;
import dev.berth.NodeInfo;
import dev.berth.Pipe;
import dev.berth.Resources;
import dev.berth.Result;
import dev.berth.Runner;
import dev.berth.WaitTimeoutException;
import dev.berth.testkit.contract.ClientProgram.Kind;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.function.Executable;
import org.junit.jupiter.api.io.TempDir;

/**
 * What an allocation does on every scheduler. The test for the shell needs python3 on this machine.
 */
public abstract class AllocationContract extends Contract {
  private static final List<String> AWKWARD =
      List.of(
          "'", "\"", "$HOME", "$(id)", "`", "\\", "\r\n", " ", "*", "~", "!", "%s", "-n", "é", "漢",
          "😀", "\n~.");

  /** For a subclass that supplies the fixture. */
  protected AllocationContract() {}

  @Test
  void aCommandRunsOnTheNodeWithItsOwnGpusAndSoDoesAShellWhichCountsAsUse(@TempDir Path local)
      throws Exception {
    if (!fixture().hasGpus()) {
      assertFails("gpu", () -> cluster().allocate(gpu(1)));
    }
    Cluster impatient = connect(fixture().profile().idleTimeout(idle()));
    try (Allocation node = impatient.allocate(SMALL.gpus(fixture().hasGpus() ? 1 : 0))) {
      Execution setUp = node.start("sleep 600");
      String gpus = node.run("echo -n $CUDA_VISIBLE_DEVICES").stdout();
      assertTrue(gpus.matches(fixture().hasGpus() ? "[^,]+" : ""), gpus);
      assertEquals(node.host() + "\n", node.run("echo $HOSTNAME").stdout());

      Path screen = local.resolve("screen");
      String onTerminal = "import pty, sys; pty.spawn(['bash', '-c', sys.argv[1]])";
      Process shell =
          new ProcessBuilder("python3", "-c", onTerminal, node.shellCommand())
              .redirectErrorStream(true)
              .redirectOutput(screen.toFile())
              .start();
      try {
        // A terminal drops what was typed before its program is ready, so it is typed again.
        await()
            .pollInterval(Duration.ofSeconds(1))
            .untilAsserted(
                () -> {
                  String shown = new String(Files.readAllBytes(screen), UTF_8);
                  assertTrue(type(shell, "echo \"<$HOSTNAME:$CUDA_VISIBLE_DEVICES>\"\n"), shown);
                  assertTrue(shown.contains("<" + node.host() + ":" + gpus + ">"), shown);
                });
        setUp.kill();
        await().during(idle().plusSeconds(5)).until(() -> !node.job().state().isFinal());
        type(shell, "exit\n");
        await().until(() -> !shell.isAlive());
      } finally {
        shell.destroyForcibly();
      }
      assertMentions(node.job().await(PATIENCE).reason(), "idle");
    }
    awaitEmptyQueue();
  }

  private static boolean type(Process terminal, String keys) {
    try {
      terminal.getOutputStream().write(keys.getBytes(UTF_8));
      terminal.getOutputStream().flush();
      return true;
    } catch (IOException ended) {
      return false;
    }
  }

  @Test
  void argumentsVariablesAndPipedInputArriveByteForByte() throws IOException {
    try (Allocation node = cluster().allocate(SMALL)) {
      Random random = new Random(2);
      for (int round = 0; round < 20; round++) {
        Runner runner = round % 4 == 0 ? cluster().login() : node;
        List<String> texts = new ArrayList<>();
        for (int i = 0; i < 12; i++) {
          texts.add(awkwardText(random));
        }
        List<String> words =
            new ArrayList<>(List.of("sh", "-c", "printf '%s\\0' \"$A\" \"$B\" \"$@\"", "sh"));
        words.addAll(texts.subList(2, texts.size()));
        Command command = Command.of(words).env("A", texts.get(0)).secretEnv("B", texts.get(1));
        assertEquals(String.join("\0", texts) + "\0", runner.run(command).orThrow().stdout());
      }
      assertPipesBytes(node, random);
    }
  }

  private void assertPipesBytes(Allocation node, Random random) throws IOException {
    String text = String.join("", AWKWARD);
    byte[] start = (text + text + "here").getBytes(UTF_8);
    byte[] bulk = new byte[1 << 20];
    random.nextBytes(bulk);
    fixture().exec("printf here >" + file("place"));
    Command command =
        Command.shell("printf %s \"$A$B\"; exec cat place -")
            .env("A", text)
            .secretEnv("B", text)
            .directory(fixture().folder());
    try (Pipe pipe = node.pipe(command)) {
      assertArrayEquals(start, pipe.stdout().readNBytes(start.length), pipe::stderrTail);
      // A byte with no line end comes back while the input is still open.
      pipe.stdin().write(4);
      pipe.stdin().flush();
      assertEquals(4, pipe.stdout().read());
      CompletableFuture<Void> writing =
          CompletableFuture.runAsync(
              () -> {
                try (OutputStream out = pipe.stdin()) {
                  out.write(bulk);
                } catch (IOException e) {
                  throw new UncheckedIOException(e);
                }
              },
              work -> new Thread(work).start());
      assertArrayEquals(bulk, pipe.stdout().readAllBytes(), pipe::stderrTail);
      writing.join();
    }
  }

  private static String awkwardText(Random random) {
    StringBuilder text = new StringBuilder();
    for (int parts = random.nextInt(12); parts > 0; parts--) {
      if (random.nextBoolean()) {
        text.append(AWKWARD.get(random.nextInt(AWKWARD.size())));
      } else {
        text.append((char) (1 + random.nextInt(random.nextBoolean() ? 31 : 255)));
      }
    }
    return text.toString();
  }

  @Test
  void commandsTakeInputGiveLiveOutputAndCanBeStopped() throws Exception {
    try (Allocation node = cluster().allocate(SMALL)) {
      assertEquals(130, node.run("sh -c 'kill -INT $$'; exit").exitCode());
      for (Runner runner : List.of(node, cluster().login())) {
        Result failed = runner.run("echo out; echo trouble >&2; exit 3");
        assertEquals(
            List.of(3, "out\n", "trouble\n"),
            List.of(failed.exitCode(), failed.stdout(), failed.stderr()));
        assertInstanceOf(CommandFailedException.class, assertFails("trouble", failed::orThrow));
        assertEquals(127, runner.run(Command.of("no-such-program")).exitCode());
        for (String plain :
            List.of(
                "echo  a --help",
                "exit 4",
                "no-such-program x",
                "time -p",
                "ls -d /",
                "cd /nowhere",
                "done")) {
          Result direct = runner.run(plain);
          Result inBash = runner.run(plain + " # a comment");
          assertEquals(
              List.of(inBash.exitCode(), inBash.stdout()),
              List.of(direct.exitCode(), direct.stdout()),
              plain);
        }
        assertEquals("", runner.run("cat").stdout());
        assertEquals("a\0b", runner.run(Command.of("cat").stdin("a\0b")).stdout());
        assertEquals(
            "141\n", runner.run("yes | head -n 1 >/dev/null; echo ${PIPESTATUS[0]}").stdout());
        assertTalks(runner);
        assertStops(runner);
      }
    }
  }

  private void assertTalks(Runner runner) throws IOException {
    Execution cat = runner.start("cat");
    try (OutputStream input = cat.stdin()) {
      input.write("no line end".getBytes(UTF_8));
      input.flush();
      await().until(() -> new String(cat.stdoutLog().read(0, 99), UTF_8), "no line end"::equals);
      assertThrows(WaitTimeoutException.class, () -> cat.await(Duration.ofMillis(50)));
      assertTrue(cat.isRunning());
      input.write(new byte[1_000_000]);
    }
    assertEquals(1_000_011, cat.await().orThrow().stdout().length());
  }

  private void assertStops(Runner runner) {
    Result late = runner.run(Command.shell("sleep 600").timeout(Duration.ofMillis(300)));
    assertTrue(late.timedOut() && !late.succeeded());

    Execution stubborn = runner.start("trap '' TERM; sleep 600 & echo $!; wait");
    await().until(() -> stubborn.stdoutLog().size() > 0);
    stubborn.kill();
    Execution willing = runner.start("sleep 600");
    willing.kill();
    assertEquals(143, willing.await().exitCode());
    Result killed = stubborn.await();
    assertEquals(137, killed.exitCode());
    assertFalse(killed.timedOut());
    await()
        .until(
            () -> runner.run("ps -o stat= -p " + killed.stdout()).stdout().matches("\\s*(Z.*\n)?"));
  }

  @Test
  void thirtyTwoCommandsRunAtOnce() throws Exception {
    String meet = "mkdir -p met/$0; until set -- met/*; [ $# = 32 ]; do sleep 0.5; done; echo $0";
    ExecutorService threads = Executors.newCachedThreadPool();
    try (Allocation node = cluster().allocate(SMALL)) {
      List<Future<Result>> results = new ArrayList<>();
      for (int i = 0; i < 32; i++) {
        Command command = Command.of("sh", "-c", meet, "" + i).directory(fixture().folder());
        results.add(threads.submit(() -> node.run(command)));
      }
      for (int i = 0; i < 32; i++) {
        assertEquals(i + "\n", results.get(i).get().orThrow().stdout());
      }
    } finally {
      threads.shutdownNow();
    }
  }

  @Test
  void aHundredMegabytesOnEitherStreamPassInBoundedMemory() throws Exception {
    List<String> lines = finish(Kind.FLOOD).lines().toList();
    assertNotEquals(lines.get(0), lines.get(1));
    assertEquals(List.of(lines.get(0), lines.get(1), "cut true"), lines.subList(2, lines.size()));
  }

  @Test
  void theOneLinerExitsByItselfAndLeavesTheQueueEmpty() throws Exception {
    assertEquals("hello\n", finish(Kind.ONE_LINER));
    awaitEmptyQueue();
  }

  private String finish(Kind kind) throws Exception {
    try (ClientProgram program = new ClientProgram(kind, fixture().profile(), fixture().folder())) {
      assertTrue(
          program.process().waitFor(enoughFor(300).toSeconds(), TimeUnit.SECONDS),
          program.output());
      assertEquals(0, program.process().exitValue(), program.output());
      return program.output();
    }
  }

  @Test
  void theIdleTimeoutFreesWhatAKilledClientHeld() throws Exception {
    var profile = fixture().profile().idleTimeout(idle());
    try (ClientProgram program = new ClientProgram(Kind.HOLD, profile, fixture().folder())) {
      await().until(() -> program.output().endsWith("\n"));
      program.process().destroyForcibly().waitFor();
      assertTrue(program.output().startsWith("holding "), program.output());
      awaitEmptyQueue();
      String id = program.output().substring("holding ".length()).strip();
      assertFails("idle", () -> cluster().allocation(id).run("true"));
    }
  }

  @Test
  void aDetachedAllocationOutlivesItsClientAndTheIdleTimeout() {
    String id;
    try (Cluster first = connect(fixture().profile().idleTimeout(idle()))) {
      Allocation node = first.request(SMALL);
      node.detach();
      node.run(Command.shell("echo $HOSTNAME >where").directory(fixture().folder())).orThrow();
      node.close();
      first.request(SMALL);
      id = node.id();
    }
    await()
        .during(idle().plusSeconds(4))
        .pollInterval(Duration.ofSeconds(2))
        .until(() -> fixture().queuedNames().size() == 1);
    try (Allocation again = cluster().allocation(id)) {
      assertEquals(again.host() + "\n", again.run("cat", fixture().folder() + "/where").stdout());
    }
    awaitEmptyQueue();
  }

  @Test
  void aRequestThatCanNeverBeMetFails() {
    Cluster connected = cluster();
    assertThrows(ClusterException.class, () -> connected.allocate(SMALL.gpus(99)));
    assertThrows(ClusterException.class, () -> connected.run(SMALL.cpus(9999), "true"));
    awaitEmptyQueue();
  }

  @Test
  void aWaitingRequestSaysWhyAndIsWithdrawnByAnInterrupt() throws Exception {
    List<String> news = new CopyOnWriteArrayList<>();
    ConnectOptions listening =
        ConnectOptions.defaults().progress(progress -> news.add(progress.message()));
    try (Allocation held = cluster().allocate(SMALL);
        Cluster watched = Cluster.connect(cluster().profile(), listening)) {
      int cpus = 0;
      for (NodeInfo node : cluster().availability()) {
        cpus = node.name().equals(held.host()) ? node.totalCpus() : cpus;
      }
      Resources whole = SMALL.cpus(cpus).onNode(held.host());
      CompletableFuture<Boolean> flagKept = new CompletableFuture<>();
      Thread waiting =
          new Thread(
              () -> {
                try {
                  watched.allocate(whole);
                  flagKept.completeExceptionally(new AssertionError("The whole node was granted."));
                } catch (ClusterException e) {
                  flagKept.complete(Thread.currentThread().isInterrupted());
                }
              });
      waiting.start();
      await()
          .until(
              () -> news.toString().toLowerCase(Locale.ROOT),
              said -> said.matches("(?s).*(cpu|resources|priority|busy).*"));
      await().until(() -> fixture().queuedNames().size() == 2);
      waiting.interrupt();
      assertTrue(flagKept.get());
      await().until(() -> fixture().queuedNames().size() == 1);
    }
  }

  @Test
  void aCommandSaysWhyItsAllocationWasCancelled() {
    Allocation node = cluster().allocate(SMALL);
    Execution running = node.start("sleep 600");
    connect(cluster().profile()).job(node.job().id()).cancel();
    assertFails("cancel", running::await);
    assertFails("cancel", () -> node.run("true"));
    awaitEmptyQueue();
  }

  @Test
  void aCommandSaysThatItsAllocationRanOutOfTime() {
    Cluster connected = cluster();
    assertFails("time limit", () -> connected.run(SMALL.time("20s"), "sleep 600"));
    awaitEmptyQueue();
  }

  private Duration idle() {
    return enoughFor(10);
  }

  private static ClusterException assertFails(String words, Executable call) {
    ClusterException error = assertThrows(ClusterException.class, call);
    assertTrue(error.toString().toLowerCase(Locale.ROOT).contains(words), error.toString());
    return error;
  }
}
