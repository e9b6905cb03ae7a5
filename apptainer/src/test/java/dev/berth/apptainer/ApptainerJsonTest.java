package dev.berth.apptainer;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import dev.berth.Berth;
import dev.berth.Command;
import dev.berth.Environment;
import dev.berth.JobSpec;
import dev.berth.Project;
import dev.berth.env.Conda;
import dev.berth.env.Modules;
import dev.berth.env.Venv;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Random;
import java.util.function.UnaryOperator;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ApptainerJsonTest {
  @TempDir Path folder;

  @Test
  void anyContainerReadsBackEqual() throws IOException {
    Random random = new Random(16);
    List<Apptainer> images =
        List.of(
            Apptainer.image("docker://ubuntu:24.04@sha256:0123"),
            Apptainer.image("~/my \"é\".sif"),
            withFile(new byte[] {0, -1, 2}),
            withFile("café".getBytes(ISO_8859_1)));
    List<UnaryOperator<Apptainer>> changes =
        List.of(
            Apptainer::sandbox,
            Apptainer::contained,
            a -> a.bind("~/a:b"),
            a -> a.bind("/a", "/b"),
            a -> a.bindReadOnly("$SCRATCH", "/s"),
            a -> a.home("~/h"),
            a -> a.workingDirectory("/w"),
            a -> a.unpacked(random.nextBoolean()),
            a -> a.options("--env", "A=\\"),
            a -> a.buildOptions("--no-https"));
    for (int round = 0; round < 200; round++) {
      Apptainer container = images.get(random.nextInt(images.size()));
      for (int left = random.nextInt(10); left > 0; left--) {
        container = changes.get(random.nextInt(changes.size())).apply(container);
      }
      Command command = Command.shell("true").in(container.then(Venv.of()));

      assertThat(Command.fromJson(command.toJson())).isEqualTo(command);
    }
  }

  @Test
  void aTokenIsLeftOutOfTheImageAndOfAFileInAnyEncoding() throws IOException {
    for (Apptainer container :
        List.of(
            Apptainer.image("oras://me:hush@example.org/a:1"),
            withFile("# café\nindex-url = https://hush@example.org/\n".getBytes(ISO_8859_1)))) {
      assertThat(Command.shell("true").in(container).toJson())
          .contains("://(secret)@example.org/")
          .doesNotContain("hush", "base64");
    }
  }

  @Test
  void aBadFieldIsNamed() {
    refused("'image': 'a.sif', 'binds': [{'path': '/a', 'inside': 'b'}]", "binds[0].inside", "/");
    refused("'image': 'a.sif', 'binds': [{'path': '/a', 'ro': true}]", "binds[0].ro", "readOnly");
    refused("'files': {'image.def': 'FROM ubuntu'}", "files", "Bootstrap");
    refused("'sandbox': true", "environment", "\"image\"");
  }

  @Test
  void formatOneIsReadForEver() throws IOException {
    JobSpec read;
    try (InputStream sample = getClass().getResourceAsStream("spec-format-1.json")) {
      read = JobSpec.fromJson(new String(sample.readAllBytes(), UTF_8));
    }
    Venv local = (Venv) read.command().environment().orElseThrow().layers().get(7);
    Environment layers =
        Modules.load("gcc")
            .use("~/modules")
            .purged()
            .then(
                Apptainer.image("docker://ubuntu:24.04")
                    .sandbox()
                    .bindReadOnly("~/a", "/a")
                    .home("~/home")
                    .contained()
                    .workingDirectory("/w")
                    .unpacked(false)
                    .options("--writable-tmpfs")
                    .buildOptions("--no-https"))
            .then(Apptainer.fromFile(saved("a.def", "Bootstrap: scratch")))
            .then(Conda.named("base").installIfMissing())
            .then(Conda.fromFile(saved("e.yml", "dependencies: [pip]")))
            .then(Venv.existing("~/venv"))
            .then(
                Venv.of("torch").python("python3.11").pipOptions("--pre").systemSitePackages(false))
            .then(local);

    assertThat(local.localFolders()).containsExactly(Path.of("/home/me/code").toAbsolutePath());
    assertThat(read.command().missingSecrets()).containsExactly("HF_TOKEN");
    assertThat(read.command().secretEnv("HF_TOKEN", "x"))
        .isEqualTo(
            Command.of("python", "train.py")
                .directory("src")
                .from(Project.at(Path.of("/home/me/code")).link("data", "/data").keep("results"))
                .env("SEED", "1")
                .secretEnv("HF_TOKEN", "x")
                .onEachGpu()
                .in(layers)
                .stdin(new byte[] {0, -1}));
    assertThat(read.resources())
        .isEqualTo(
            Berth.cpu(8)
                .gpus(2, "a100")
                .memory("1500M")
                .time("2h")
                .nodes(2)
                .onNode("gpu01")
                .partition("gpu")
                .qos("high")
                .constraint("ib")
                .account("lab")
                .option("slurm", "exclusive", ""));
    assertThat(read.after()).containsExactly("20260101-120000-abcd2345");
    assertThat(read.afterEnd()).containsExactly("key-0123456789abcdef0123");
    assertThat(read.name()).isEqualTo("resnet");
    assertThat(read.key()).contains("run 7");
    assertThat(read.maxAttempts()).isEqualTo(3);
    assertThat(read.warningSignal()).isEqualTo("TERM");
    assertThat(read.warningTime()).contains(Duration.ofMinutes(5));
    assertThat(read.finishedWhen()).contains("done");
    assertThat(read.mailOnEnd()).isEqualTo(read.mailOnFailure()).contains("me@example.org");
    assertThat(read.logDirectory()).contains("~/logs");
  }

  private static void refused(String fields, String field, String mend) {
    String json = "{'shell': 'a', 'environment': {'kind': 'apptainer', " + fields + "}}";
    assertThatIllegalArgumentException()
        .isThrownBy(() -> Command.fromJson(json.replace('\'', '"')))
        .withMessageContainingAll(field + "\"", mend);
  }

  private Apptainer withFile(byte[] content) throws IOException {
    Files.write(folder.resolve("copied"), content);
    return Apptainer.fromFile(saved("my.def", "Bootstrap: scratch\n%files\n  copied /copied\n"));
  }

  private Path saved(String name, String text) throws IOException {
    return Files.writeString(folder.resolve(name), text);
  }
}
