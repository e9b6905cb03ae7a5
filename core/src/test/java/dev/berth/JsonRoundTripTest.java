package dev.berth;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.berth.env.Conda;
import dev.berth.env.Modules;
import dev.berth.env.Venv;
import java.io.IOException;
import java.lang.reflect.Proxy;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.function.UnaryOperator;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class JsonRoundTripTest {
  private static final List<String> PIECES =
      List.of("a", "Z9", " ", "\"", "'", "\\", "/", "$HOME", "{}", "é", "日本", "😀", "\u2028", "%s");

  @TempDir Path folder;
  private final Random random = new Random(16);

  @Test
  void anySpecReadsBackEqual() throws IOException {
    List<Environment> fromFiles = environmentsFromFiles();
    for (int round = 0; round < 500; round++) {
      Resources resources = resources();
      Command command = command(fromFiles);
      JobSpec spec = spec(resources, command);
      Command timed = command.timeout(Duration.ofNanos(1_000_000 + random.nextLong(1L << 60)));

      // As a file or a request carries it.
      String json = new String(spec.toJson().getBytes(UTF_8), UTF_8);

      JobSpec read = JobSpec.fromJson(json);
      assertThat(read)
          .as(json)
          .isEqualTo(spec)
          .hasSameHashCodeAs(spec)
          .hasToString(spec.toString());
      assertThat(read.toJson()).isEqualTo(json);
      assertThat(Resources.fromJson(resources.toJson())).isEqualTo(resources);
      assertThat(Command.fromJson(timed.toJson())).isEqualTo(timed);
    }
  }

  @Test
  void readingNeedsNoneOfTheFiles() throws IOException {
    Environment layers = environmentsFromFiles().stream().reduce(Environment::then).orElseThrow();
    Command command = Command.shell("true").from(Project.at(folder.resolve("code"))).in(layers);
    String json = command.toJson();
    Files.move(folder.resolve("code"), folder.resolve("moved"));

    assertThat(Command.fromJson(json)).isEqualTo(command);
    assertThat(json).contains("numpy==2.0\\n", "\"base64\"", "\"localFolders\"");
  }

  @Test
  void theLargestInputAndTheLongestOptionReadBack() {
    Command command = Command.of("cat").stdin(new byte[16 << 20]);
    Resources resources = Resources.none().option("slurm", "k".repeat(100_000), "");

    assertThat(Command.fromJson(command.toJson()).equals(command)).isTrue();
    assertThat(Resources.fromJson(resources.toJson()).equals(resources)).isTrue();
  }

  @Test
  void bashWithABlankLineStaysAListOfWords() {
    Command command = Command.of("bash", "-c", " ");

    assertThat(Command.fromJson(command.toJson())).isEqualTo(command);
  }

  private List<Environment> environmentsFromFiles() throws IOException {
    Path code = Files.createDirectories(folder.resolve("code"));
    Files.write(code.resolve("a-1-py3-none-any.whl"), new byte[] {'P', 'K', 3, 4, 0, -1});
    Path project = Files.writeString(code.resolve("pyproject.toml"), "[project]\nname = \"é\"\n");
    Path pip =
        Files.writeString(code.resolve("gpu.txt"), "numpy==2.0\n./a-1-py3-none-any.whl\n-e .\n");
    Path yml =
        Files.writeString(code.resolve("env.yml"), "dependencies:\n  - pip:\n    - -r gpu.txt\n");
    return List.of(
        Venv.fromFile(pip).python("python3.11"),
        Venv.fromFile(project),
        Conda.fromFile(yml),
        Conda.fromFile(yml).installIfMissing());
  }

  private Resources resources() {
    return some(
        Resources.none(),
        List.of(
            r -> r.gpus(random.nextInt(9)),
            r -> r.gpus(random.nextInt(3), word()),
            r -> r.cpus(1 + random.nextInt(Integer.MAX_VALUE)),
            r ->
                r.memory(
                    1
                        + random.nextInt(1024)
                        + "BKMGTP".substring(random.nextInt(6)).substring(0, 1)),
            r -> r.time(Duration.ofSeconds(100 + random.nextInt(1 << 30), random.nextInt(3))),
            r -> r.nodes(1 + random.nextInt(3)),
            r -> r.onNode(word()),
            r -> r.partition(word()),
            r -> r.qos(word()),
            r -> r.constraint(word()),
            r -> r.account(word()),
            r -> r.option("slurm", word(), word()).option("slurm", word(), ""),
            r -> r.option(word(), word(), word())));
  }

  private Command command(List<Environment> fromFiles) {
    return some(
        random.nextBoolean() ? Command.shell(text()) : Command.of(word(), text(), "", text()),
        List.of(
            c -> c.directory(text()),
            c -> c.from(project()),
            c -> c.env("Z", text()).env("A", ""),
            c -> c.in(layer(fromFiles)),
            c -> c.in(layer(fromFiles).then(layer(fromFiles).then(layer(fromFiles)))),
            c -> c.stdin(random.nextBoolean() ? "\uFEFF" + text() : ""),
            c -> c.stdin(bytes()),
            Command::onEachNode,
            Command::onEachGpu));
  }

  private Project project() {
    return some(
        Project.at(folder.resolve("my code")),
        List.of(p -> p.link("data", "/" + word()), p -> p.keep("results").keep("logs")));
  }

  private Environment layer(List<Environment> fromFiles) {
    return switch (random.nextInt(5)) {
      case 0 -> some(Modules.load(word(), word()), List.of(m -> m.use(word()), Modules::purged));
      case 1 ->
          some(
              random.nextBoolean() ? Venv.of() : Venv.of("x" + random.nextInt(9) + ">=1", "y[a,b]"),
              List.of(
                  v -> v.python(word()),
                  v -> v.pipOptions(word(), word()),
                  v -> v.systemSitePackages(random.nextBoolean())));
      case 2 -> Venv.existing(word());
      case 3 -> some(Conda.named(word()), List.of(Conda::installIfMissing));
      default -> fromFiles.get(random.nextInt(fromFiles.size()));
    };
  }

  private JobSpec spec(Resources resources, Command command) {
    return some(
        JobSpec.of(resources, command),
        List.of(
            s -> s.name(word()),
            s -> s.key(word()),
            s -> s.resumable(2 + random.nextInt(20)),
            s -> s.warningSignal("term"),
            s -> s.warningTime(Duration.ofMillis(1000 + random.nextInt(90_000))),
            s -> s.finishedWhen(word()),
            s -> s.mailOnEnd("me@example.org"),
            s -> s.mailOnFailure("me@example.org"),
            s -> s.logDirectory(word()),
            s -> s.after(withId(Job.class), withId(Job.class)).after(withId(Sweep.class)),
            s -> s.afterEnd(withId(Sweep.class)).afterEnd(withId(Job.class), withId(Job.class))));
  }

  private <T> T withId(Class<T> type) {
    String id = "20260101-120000-abcd2345." + random.nextInt(9);
    return type.cast(
        Proxy.newProxyInstance(
            type.getClassLoader(), new Class<?>[] {type}, (proxy, method, arguments) -> id));
  }

  private <T> T some(T start, List<UnaryOperator<T>> changes) {
    T value = start;
    for (UnaryOperator<T> change : changes) {
      value = random.nextInt(5) < 2 ? change.apply(value) : value;
    }
    return value;
  }

  private String word() {
    List<String> pieces = new ArrayList<>(List.of("w"));
    random.ints(random.nextInt(6), 0, PIECES.size()).forEach(i -> pieces.add(PIECES.get(i)));
    return String.join("", pieces);
  }

  private String text() {
    return word() + List.of("", "\n", "\r\n", "\t", "\u0001").get(random.nextInt(5)) + word();
  }

  private byte[] bytes() {
    byte[] bytes = new byte[random.nextInt(6)];
    random.nextBytes(bytes);
    return bytes;
  }
}
