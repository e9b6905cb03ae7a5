package dev.berth;

import static dev.berth.Refusals.assertRefused;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.berth.env.Conda;
import dev.berth.env.Modules;
import dev.berth.env.Venv;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class JsonSecretsTest {
  @TempDir Path folder;

  @Test
  void aSecretsNameIsKeptAndItsValueMustBeGivenAgain() {
    Command command = Command.shell("echo $A$B").secretEnv("A", "hush").secretEnv("B", "hush");

    Command read = Command.fromJson(command.toJson());

    assertThat(command.toJson()).doesNotContain("hush").isEqualTo(read.toJson());
    assertThat(read.secretEnv()).isEmpty();
    assertThat(read.missingSecrets()).containsExactly("A", "B");
    assertThat(read.env("A", "open").missingSecrets()).containsExactly("B");
    assertThat(read.secretEnv("B", "hush").secretEnv("A", "hush")).isEqualTo(command);
  }

  @Test
  void nothingRunsWithoutItsSecret() {
    Command lacking = Command.fromJson(Command.shell("echo $A").secretEnv("A", "hush").toJson());
    Command masked =
        Command.fromJson(Command.shell("true").in(Venv.of("https://a:b@x.invalid/c.whl")).toJson());
    try (Cluster cluster = Cluster.connect(Profile.local().workDir(folder.toString()))) {
      for (Command command : List.of(lacking, masked)) {
        String mend = command.equals(lacking) ? "secretEnv(\"A\", value)" : "command.in(...)";
        JobSpec job = JobSpec.of(Berth.cpu(1), command);
        assertRefused(() -> cluster.login().run(command), mend);
        assertRefused(() -> cluster.submit(job), mend);
        assertRefused(() -> cluster.submit(SweepSpec.of(Grid.of("n", 1, 2), point -> job)), mend);
      }
      assertRefused(() -> cluster.prepare(masked.environment().orElseThrow()), "command.in(...)");
      assertThat(cluster.jobs()).isEmpty();

      assertThat(cluster.login().run(lacking.secretEnv("A", "again")).stdout())
          .isEqualTo("again\n");
    }
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "https://me:hush@example.org/simple",
        "https://hush@example.org/simple",
        "https://example.org/a.whl?key=hush",
        "me:hush@proxy.example.org:3128",
        "https://me:a@hush/hush@example.org/simple",
        "https://me@example.org:hush@example.org/simple",
        "https://${USER}:hush@example.org/simple",
        "git+ssh://git:hush@example.org/a.git@v1",
        "docker://me:hush@example.org/a:1@sha256:0123",
        "https://example.org/a.whl?v=1&private_token=hush#sha256=0123",
        "https://example.org/t/ab-0123abcd-0123-0123-0123-0123abcd0123/channel"
      })
  void aUrlsSecretIsLeftOutWhereverItIs(String url) throws IOException {
    Path pip = Files.writeString(folder.resolve("r.txt"), "--index-url " + url + "\nnumpy\n");
    Path yml =
        Files.writeString(folder.resolve("e.yml"), "channels: [" + url + " ]\ndependencies:");
    for (Environment layer :
        List.of(
            Venv.of("a @ " + url),
            Venv.of().pipOptions("--index-url=" + url),
            Venv.fromFile(pip),
            Conda.fromFile(yml))) {
      String json = Command.shell("true").in(Modules.load("gcc").then(layer)).toJson();

      Command read = Command.fromJson(json);

      assertThat(json).doesNotContain("hush", "0123abcd").isEqualTo(read.toJson());
      assertRefused(
          () -> Berth.preview(Profile.local(), JobSpec.of(Berth.cpu(1), read)), "(secret)");
    }
  }

  @Test
  void aLocalPackageWithATokenInItsMetadataStillRuns() throws IOException {
    String toml = "# git+https://hush@example.org/r\n[project]\nname='a'\nversion='1'\n";
    Venv venv = Venv.fromFile(Files.writeString(folder.resolve("pyproject.toml"), toml));

    String json = JobSpec.of(Berth.cpu(1), Command.shell("true").in(venv)).toJson();

    assertThat(json).doesNotContain("hush");
    assertThat(Berth.preview(Profile.local(), JobSpec.fromJson(json)).toString())
        .contains("BERTH_PACKAGE_1");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "git+ssh://git@example.org/a.git@v1",
        "git+https://example.org:8443/a.git@v1",
        "git+https://${TOKEN}@example.org/a.git@v1",
        "https://__token__:${TOKEN}@example.org/simple",
        "https://${USER}:$PASSWORD@example.org/simple",
        "https://example.org/a.whl?token=${TOKEN}",
        "https://example.org/t/why-this-version-is-pinned-for-the-time-being/123",
        "docker://ubuntu:24.04@sha256:0123"
      })
  void whatOnlyLooksLikeASecretReadsBack(String url) {
    Command command = Command.shell("true").in(Venv.of("a @ " + url));

    assertThat(Command.fromJson(command.toJson())).isEqualTo(command);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "{'shell': 'a', 'secretEnv': {'A': 'hush'}}",
        "{'shell': 'a', 'env': {'A': hush}}",
        "{'shell': 'a', 'environment': {'kind': 'venv', 'packages': ['https://a:hush@b/c\\n']}}"
      })
  void anErrorDoesNotRepeatASecret(String json) {
    Throwable error = catchThrowable(() -> Command.fromJson(json.replace('\'', '"')));

    assertThat(error)
        .isInstanceOf(IllegalArgumentException.class)
        .hasMessageNotContaining("hush")
        .hasNoCause();
  }
}
