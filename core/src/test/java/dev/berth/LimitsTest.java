package dev.berth;

import static dev.berth.Berth.cpu;
import static dev.berth.Refusals.assertBadArgument;
import static dev.berth.Refusals.assertRefused;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.berth.env.Conda;
import dev.berth.env.Modules;
import dev.berth.env.Venv;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Tries the limits of docs/limits.md in a JVM whose heap is too small for a late refusal. */
@Order(1)
class LimitsTest {
  private static final int WORD = 131_071;

  @Test
  void eachLimitHoldsInASmallHeap(@TempDir Path folder) throws Exception {
    Process child =
        new ProcessBuilder(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-Xmx64m",
                "-XX:TieredStopAtLevel=1",
                "-cp",
                System.getProperty("java.class.path"),
                Child.class.getName(),
                folder.toString())
            .redirectErrorStream(true)
            .redirectOutput(folder.resolve("printed").toFile())
            .start();
    try {
      assertEquals(
          0, child.waitFor(), new String(Files.readAllBytes(folder.resolve("printed")), UTF_8));
    } finally {
      child.destroyForcibly();
    }
  }

  record Child(Path folder) {
    public static void main(String[] arguments) throws IOException {
      Child child = new Child(Path.of(arguments[0]));
      child.commands();
      child.words();
      child.grids();
      child.includes();
      child.largeFiles();
      child.longLines();
      child.profiles();
      child.onTheCluster();
    }

    void commands() {
      String over = "x".repeat(WORD + 1);
      Command plain = Command.of("true");
      assertBadArgument(() -> Command.shell("x".repeat(200_000)), "200,000", "131,071", "file");
      assertBadArgument(() -> Command.of("echo", over), "131,071");
      assertBadArgument(() -> Command.of("echo", "é".repeat(70_000)), "140,000");
      assertBadArgument(() -> plain.env("A", over.substring(2)), "variable A", "131,071");
      assertBadArgument(() -> plain.secretEnv("A", over), "131,071");
      assertBadArgument(() -> Command.of(Collections.nCopies(100, "x".repeat(WORD))), "6,291,456");
      assertBadArgument(() -> plain.directory("d".repeat(4096)), "4,095");
      assertBadArgument(() -> plain.stdin("é".repeat(20 << 20)), "16 MiB");
    }

    void words() {
      String over = "1".repeat(WORD + 1);
      String name = "n".repeat((1 << 20) + 1);
      JobSpec job = JobSpec.of(cpu(1), "true");
      assertBadArgument(() -> job.name(name), "1,048,576");
      assertBadArgument(() -> job.key(name), "1,048,576");
      assertBadArgument(() -> SweepSpec.of(Grid.of("n", 1), point -> job).key(name), "1,048,576");
      assertBadArgument(() -> job.mailOnEnd(over), "131,071");
      assertBadArgument(() -> cpu(1).option("slurm", "comment", over), "131,071");
      assertBadArgument(() -> cpu(1).time(over), "131,071");
      assertBadArgument(() -> cpu(1).memory(over), "131,071");
      assertBadArgument(() -> Profile.local().with("env.A", over), "env.A", "131,071");
      assertBadArgument(() -> Venv.of(over), "131,071");
      assertBadArgument(() -> Modules.load(over), "131,071");
      assertBadArgument(() -> JupyterSpec.defaults().argument(over), "131,071");
    }

    void grids() {
      for (Object value :
          List.of(
              new BigDecimal("1e-999999999"),
              new BigDecimal("1e999999999"),
              BigInteger.ONE.shiftLeft(50_000_000))) {
        assertBadArgument(() -> Grid.of("lr", value), "\"lr\"", "1,048,576");
      }
      // A released version stored sweeps with long texts, and they must open.
      assertEquals(1, Grid.of("prompt", "v".repeat(2 << 20)).size());
      assertEquals("0", Point.of("lr", new BigDecimal("0e999999999")).get("lr"));
      assertBadArgument(() -> Point.of("n", "9".repeat(1 << 20)).getInt("n"), "whole number");

      Grid thousand = Grid.of("a", numbers(1000));
      assertBadArgument(() -> thousand.and("b", numbers(101)), "100,000");
      assertBadArgument(() -> thousand.and("b", "v".repeat(1 << 20)), "134,217,728");
      Map<String, Integer> wide =
          numbers(5000).stream().collect(Collectors.toMap(n -> "name" + n, n -> n));
      assertBadArgument(() -> thousand.and(Grid.of(Point.of(wide))), "5,000,000");
      List<BigDecimal> tiny =
          numbers(1000).stream().map(n -> BigDecimal.valueOf(n, 999_999)).toList();
      assertBadArgument(() -> Grid.of("lr", tiny), "134,217,728");
    }

    void includes() throws IOException {
      for (int i = 0; i < 600; i++) {
        write("deep" + i, i == 599 ? "torch" : "-r deep" + (i + 1));
      }
      Venv.fromFile(folder.resolve("deep99"));
      assertBadArgument(() -> Venv.fromFile(folder.resolve("deep0")), "500 files inside");
      for (int i = 0; i < 21; i++) {
        write("twice" + i, i == 20 ? "torch" : ("-r twice" + (i + 1) + "\n").repeat(2));
      }
      assertBadArgument(() -> Venv.fromFile(folder.resolve("twice0")), "1,000 included");
      Path conda = write("environment.yml", "dependencies:\n  - pip:\n    - -r twice0\n");
      assertBadArgument(() -> Conda.fromFile(conda), "1,000 included");

      Path wheels = Files.createDirectory(folder.resolve("wheels"));
      for (int i = 0; i <= 10_000; i++) {
        Files.createFile(wheels.resolve(i + ".whl"));
      }
      assertBadArgument(() -> Venv.fromFile(write("links", "-f wheels")), "10,000 wheels");
    }

    void largeFiles() throws IOException {
      Path huge = grow(folder.resolve("huge.whl"), 1L << 32);
      assertBadArgument(() -> Venv.fromFile(huge), "16 MiB");
      assertBadArgument(() -> Conda.fromFile(huge), "16 MiB");
      assertBadArgument(() -> Venv.fromFile(write("wheel", "./huge.whl")), "16 MiB");
      Path lines = write("lines", "a\n".repeat(4_000_000));
      assertBadArgument(() -> Venv.fromFile(lines), "200,000 lines");
      for (int i = 0; i < 30; i++) {
        write("fat" + i, "-r fat" + (i + 1) + "\n#" + "x".repeat(1 << 20));
      }
      assertBadArgument(() -> Venv.fromFile(folder.resolve("fat0")), "16 MiB");
    }

    /** A pattern that tried each start of such a run would need minutes for each line. */
    void longLines() throws IOException {
      for (String piece : List.of("x", " ", "[", "\\", "/", "@", "x@ ", "-", ".", "\u2028")) {
        String line = "a" + piece.repeat(80_000) + "=";
        try {
          Venv.fromFile(write("long", line + "\n--pre " + line));
        } catch (IllegalArgumentException refused) {
          assertTrue(refused.getMessage().contains("there is no pyproject.toml"), piece);
        }
      }
      assertBadArgument(() -> Venv.fromFile(write("long", "x".repeat(300_000))), "262,144");
    }

    void profiles() throws IOException {
      assertRefused(() -> Profile.load(grow(folder.resolve("huge.json"), 1L << 32), "a"), "1 MB");
      assertRefused(() -> Profile.load(write("deep.json", "[".repeat(500_000)), "a"), "1000");
    }

    void onTheCluster() throws IOException {
      Path run = Files.createDirectories(folder.resolve("work/runs/key-1"));
      grow(run.resolve("spec.json"), 1L << 32);
      String line = "echo ${#A} #";
      Command longest =
          Command.shell(line + "'".repeat(WORD - line.length())).env("A", "x".repeat(WORD - 2));
      try (Cluster cluster = Cluster.connect(Profile.local().workDir(folder + "/work"))) {
        assertRefused(() -> cluster.job("key-1"), "256 MiB");
        assertEquals("131069\n", cluster.login().run(longest).orThrow().stdout());
        String name = "n".repeat(1 << 20);
        Job job = cluster.submit(JobSpec.of(cpu(1), longest).name(name).key(name));
        assertEquals("131069\n", job.await().orThrow().stdout());
        assertEquals(List.of(job), cluster.jobs());
      }
    }

    private Path write(String name, String text) throws IOException {
      return Files.writeString(folder.resolve(name), text);
    }

    /** Makes a file that takes no space. */
    private static Path grow(Path file, long bytes) throws IOException {
      try (RandomAccessFile open = new RandomAccessFile(file.toFile(), "rw")) {
        open.setLength(bytes);
      }
      return file;
    }

    private static List<Integer> numbers(int count) {
      return IntStream.rangeClosed(1, count).boxed().toList();
    }
  }
}
