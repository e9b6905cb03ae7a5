package dev.berth.env;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.berth.Berth;
import dev.berth.Command;
import dev.berth.Environment;
import dev.berth.JobSpec;
import dev.berth.Profile;
import java.io.IOException;
import java.net.URLEncoder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class LocalPackagesTest {
  @TempDir Path folder;

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          -e .                                  | app        | 1::
          .[a, b]                               | app        | 1:a,b:
          --editable=.[a]                       | app        | 1:a:
          -e ../common  # ours                  | common     | 1::
          -e lib --config-settings a=b          | app/lib    | 1::--config-settings a=b
          lib/                                  | app/lib    | 1::
          .\\lib ; os_name == "posix"           | app/lib    | 1::; os_name == "posix"
          x[a] @ file:lib                       | app/lib    | 1:a:
          -e x@file:.                           | app        | 1::
          -e file:.#egg=x[a]                    | app        | 1:a:
          x @ file:..#subdirectory=common       | common     | 1::
          """)
  void aFolderIsFoundHoweverItIsNamed(String line, String place, String listed) throws IOException {
    for (String project : List.of("app", "app/lib", "common")) {
      write(project + "/setup.py", project);
    }
    RequirementFiles read = Requirements.ofPip(write("app/r.txt", "a\n" + line + "\nb\n"));
    assertEquals(List.of(folder.resolve(place)), read.folders());
    assertEquals("a\n# local package 1\nb\n", text(read, "requirements.txt"));
    assertEquals(listed.replace(':', '\t') + "\n", text(read, "local/packages"));
    assertEquals(place, text(read, "local/1/setup.py"));
  }

  @Test
  void aFoldersNameMayHoldAnythingThatIsQuoted() throws IOException {
    Random random = new Random(11);
    for (int round = 0; round < 100; round++) {
      StringBuilder name = new StringBuilder("p");
      random.ints(3, 0, 10).forEach(i -> name.append(" '=é%+&(-x".charAt(i)));
      String project = name.append('q').toString().replace(" -", "-");
      write(project + "/pyproject.toml", "");
      String url = "file:" + URLEncoder.encode(project, UTF_8).replace("+", "%20");
      String line =
          List.of("-e \"./" + project + "\"", "-e " + url, "x @ " + url, "./" + project)
              .get(random.nextInt(4));
      assertEquals(
          List.of(folder.resolve(project)),
          Venv.fromFile(write("r.txt", line)).localFolders(),
          line);
    }
  }

  @Test
  void aFileInARequirementsFolderMeansTheProjectAboveIt() throws IOException {
    write("pyproject.toml", "");
    write("requirements/base.txt", "-e .");
    RequirementFiles read = Requirements.ofPip(write("requirements/dev.txt", "-r base.txt\n.[a]"));
    assertEquals(List.of(folder), read.folders());
    assertEquals("1\t\t\n1\ta\t\n", text(read, "local/packages"));
  }

  @Test
  void aConstraintCannotNameAFolder() throws IOException {
    write("pyproject.toml", "");
    write("pins.txt", "x @ file:.");
    Path file = write("r.txt", "-c pins.txt");
    String message =
        assertThrows(IllegalArgumentException.class, () -> Venv.fromFile(file)).getMessage();
    assertTrue(message.contains("holds constraints"), message);
  }

  @Test
  void condasPipSectionMovesToAFileOfItsOwnAndKeepsItsLineNumbers() throws IOException {
    write("pyproject.toml", "");
    String yml = "dependencies:\n  - %s\n  - pip:\n    - rich\n    - '-e .'\n  - numpy\n";
    RequirementFiles read = Requirements.ofConda(write("e.yml", yml.formatted("pip-tools")));
    assertEquals(
        "dependencies:\n  - pip-tools\n  - pip\n\n\n  - numpy\n", text(read, "environment.yml"));
    assertEquals("\n\n\nrich\n# local package 1\n", text(read, "requirements.txt"));
    assertEquals(
        "dependencies:\n  - pip=24\n\n\n\n  - numpy\n",
        text(Requirements.ofConda(write("e.yml", yml.formatted("pip=24"))), "environment.yml"));
  }

  @Test
  void aBuildsNameDependsOnTheMetadataAndNotOnTheCodeOrItsPlace() throws IOException {
    Path file = write("a/pyproject.toml", "[project]\n");
    String first = build(Venv.fromFile(file));
    write("a/src/demo.py", "edited");
    assertEquals(first, build(Venv.fromFile(file)));
    assertEquals(first, build(Venv.fromFile(write("b/pyproject.toml", "[project]\r\n"))));
    for (String name : List.of("pyproject.toml", "setup.py", "setup.cfg")) {
      String before = build(Venv.fromFile(file));
      write("a/" + name, "changed");
      assertNotEquals(before, build(Venv.fromFile(file)), name);
    }
  }

  @Test
  void environmentsWithNoLocalFolderKeepTheNamesOfTheirReleasedBuilds() throws IOException {
    write("b.txt", "torch\n");
    String yml = "name: x\ndependencies:\n  - pip:\n    - -r b.txt\n\n    - \"rich\"\n  - python\n";
    assertEquals(
        "envs/venv-171414e2befaefdd/inputs",
        build(Venv.fromFile(write("r.txt", "numpy\n-r b.txt\n"))));
    assertEquals("envs/conda-53ea341c2bcdb092/inputs", build(Conda.fromFile(write("e.yml", yml))));
  }

  private static String build(Environment environment) {
    JobSpec job = JobSpec.of(Berth.cpu(1), Command.of("true").in(environment));
    return Berth.preview(Profile.local(), job).files().keySet().stream()
        .filter(name -> name.endsWith("/inputs"))
        .findFirst()
        .orElseThrow();
  }

  private Path write(String name, String text) throws IOException {
    Files.createDirectories(folder.resolve(name).getParent());
    return Files.writeString(folder.resolve(name), text);
  }

  private static String text(RequirementFiles read, String name) {
    return new String(read.files().content(name), UTF_8);
  }
}
