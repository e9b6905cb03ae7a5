package dev.berth.env;

import static java.nio.charset.StandardCharsets.UTF_16BE;
import static java.nio.charset.StandardCharsets.UTF_16LE;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.berth.spi.RecipeFiles;
import java.io.IOException;
import java.net.URLEncoder;
import java.nio.charset.Charset;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.function.Executable;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class RequirementsTest {
  @TempDir Path folder;

  @Test
  void aFileIsTheSameHoweverItWasSaved() throws IOException {
    String text = "# café\ntorch==2.4\nnumpy\n";
    Venv plain = Venv.fromFile(write("plain.txt", text));
    String windows = text.replace("\n", "\r\n");
    for (byte[] saved :
        List.of(
            ("\uFEFF" + windows).getBytes(UTF_8),
            ("\uFEFF" + windows).getBytes(UTF_16LE),
            ("\uFEFF" + text).getBytes(UTF_16BE),
            windows.getBytes(UTF_16LE),
            text.getBytes(UTF_16BE),
            windows.getBytes(Charset.forName("windows-1252")),
            text.replace('\n', '\r').getBytes(UTF_8),
            text.replace("\n", " \n").strip().getBytes(UTF_8))) {
      assertEquals(plain, Venv.fromFile(Files.write(folder.resolve("saved.txt"), saved)));
    }
  }

  @Test
  void filesNamedByRelativePathsComeAlong() throws IOException {
    write("sub dir/base.txt", "numpy\n-c ../pins.txt\n");
    write("pins.txt", "numpy<3\n");
    write("wheels/a-1-py3-none-any.whl", "a");
    Path top =
        write(
            "requirements.txt",
            """
            -r "sub dir\\base.txt"  # shared
            --find-links=wheels
            ./wheels/a-1-py3-none-any.whl[gpu]
            """);
    RecipeFiles files = Requirements.ofPip(top).files();
    assertEquals(
        "-r 1-base.txt\n--find-links ./3\n./4/a-1-py3-none-any.whl[gpu]\n",
        text(files, "requirements.txt"));
    assertEquals("numpy\n-c 2-pins.txt\n", text(files, "1-base.txt"));
    assertEquals("a", text(files, "3/a-1-py3-none-any.whl"));
    assertEquals("a", text(files, "4/a-1-py3-none-any.whl"));

    Venv before = Venv.fromFile(top);
    write("pins.txt", "numpy<2\n");
    assertNotEquals(before, Venv.fromFile(top));
  }

  @Test
  void anOptionIsFoundHoweverItIsSpelled() throws IOException {
    Random random = new Random(5);
    for (int round = 0; round < 200; round++) {
      String name = "w" + pick(random, "", " ", "'", "\"", "=", "é", "@", ";", "%") + "s";
      write(name + "/a-1-py3-none-any.whl", name);
      String quoted =
          pick(
              random,
              "'" + name.replace("'", "'\"'\"'") + "'",
              "\"./" + name.replace("\"", "\\\"") + "\"",
              name.replaceAll("[ '\"]", "\\\\$0"),
              "file:" + URLEncoder.encode(name, UTF_8).replace("+", "%20"));
      String before = pick(random, "", "--no-index ", "-i https://example.org/simple ");
      String after = pick(random, "", " --pre", " --only-binary :all:");
      String flag = pick(random, "-f ", "-f", "--find-links=", "--find-links\t", "--find ");
      StringBuilder line = new StringBuilder(before + flag + quoted + after);
      int cut = 1 + random.nextInt(line.length() - 1);
      String breaks = line.charAt(cut - 1) != '\\' && random.nextBoolean() ? "\n" : "";
      line.insert(cut, breaks.isEmpty() ? "" : "\\\n").append(pick(random, "", " # -r note"));

      RecipeFiles files = Requirements.ofPip(write("r.txt", line + "\na\n")).files();
      assertEquals(
          before + flag.replace("=", "").strip() + " ./1" + after + breaks + "\na\n",
          text(files, "requirements.txt"),
          line::toString);
      assertEquals(name, text(files, "1/a-1-py3-none-any.whl"));
    }
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          x @ file:wheels/x+cu.whl                       | ./1/x+cu.whl
          x[a,b]@file:./wheels/x%2Bcu.whl ; os_name!='-' | ./1/x+cu.whl[a,b] ; os_name!='-'
          x @ file:wheels/x+cu.whl#sha256=00             | x @ file:1/x+cu.whl#sha256=00
          file:wheels/x+cu.whl                           | ./1/x+cu.whl
          wheels/x+cu.whl[a] --hash=sha256:00            | ./1/x+cu.whl[a] --hash=sha256:00
          wheels\\y.tar.xz                               | ./1/y.tar.xz
          -f wheels/y.tar.xz                             | -f ./1
          """)
  void anArchiveComesAlongHoweverItIsNamed(String line, String moved) throws IOException {
    write("wheels/x+cu.whl", "x");
    write("wheels/y.tar.xz", "y");
    RecipeFiles files = Requirements.ofPip(write("r.txt", line)).files();
    assertEquals(moved + "\n", text(files, "requirements.txt"));
    assertEquals(line.contains("y.tar") ? "1/y.tar.xz" : "1/x+cu.whl", files.names().get(0));
  }

  @Test
  void anIncludedFilesWheelIsSoughtFromTheTopAsPipDoes() throws IOException {
    write("x.whl", "top");
    write("sub/x.whl", "beside");
    write("sub/base.txt", "./x.whl");
    assertEquals(
        "top", text(Requirements.ofPip(write("r.txt", "-r \\\n sub/base.txt")).files(), "2/x.whl"));
  }

  @Test
  void anyLineIsReadOrRefusedWithTheFilesName() throws IOException {
    write("w/a.whl", "");
    String[] pieces =
        "-r|-f|-e|-c| |\\|\n|/|.|w|a.whl|file:|@|#|%|'|\"|[|]|;|=|--".split("\\|", -1);
    Random random = new Random(7);
    for (int round = 0; round < 1000; round++) {
      StringBuilder text = new StringBuilder();
      random.ints(1 + random.nextInt(7), 0, pieces.length).forEach(i -> text.append(pieces[i]));
      Path file = write("r.txt", text.toString());
      try {
        assertEquals(
            text.toString().stripTrailing().lines().count(),
            text(Requirements.ofPip(file).files(), "requirements.txt").lines().count(),
            text::toString);
      } catch (IllegalArgumentException refusal) {
        assertTrue(refusal.getMessage().startsWith(folder.toString()), text + ": " + refusal);
      }
    }
  }

  @Test
  void linesThatNameNothingLocalStayAsTheyAre() throws IOException {
    List<String> kinds =
        List.of(
            "torch==2.4 ; python_version < '3.13'",
            "# -r missing.txt",
            "-r /on/the/cluster.txt",
            "-r https://example.org/r.txt",
            "-f ${WHEELS}",
            "-e git+https://example.org/a.git#egg=a",
            "-e /on/the/cluster",
            "--extra-index-url https://example.org/simple",
            "--require-hashes",
            "a @ https://example.org/a-1-py3-none-any.whl",
            "https://example.org/a.tar.gz",
            "a[b] @ git+https://example.org/a.git@v1#subdirectory=c ; os_name != 'a/b'",
            "a @ file:///on/the/cluster/a.whl",
            "-e a@git+https://example.org/a.git",
            "--no-index  --find-links '/on the/cluster' --pre",
            "-i https://example.org/simple --trusted-host example.org",
            "wheels/${PLATFORM}/a.whl",
            "a>=1 --config-settings=dir=b/c",
            "a==1 \\\n    --hash=sha256:00");
    Random random = new Random(3);
    for (int round = 0; round < 30; round++) {
      StringBuilder text = new StringBuilder();
      random.ints(12, 0, kinds.size()).forEach(i -> text.append(kinds.get(i)).append('\n'));
      RecipeFiles files = Requirements.ofPip(write("r.txt", text.toString())).files();
      assertEquals(RecipeFiles.none().plus("requirements.txt", text.toString()), files);
    }
  }

  @Test
  void condasPipSectionBringsItsFilesAndTheNameDoesNotCount() throws IOException {
    write("requirements.txt", "lightning\n");
    String body =
        """
        dependencies:
          - python
          - pip:
            # from the project
            - -r file:requirements.txt
            - "rich"
          - .hidden-package
        """;
    Path yml = write("environment.yml", "name: one\n" + body + "prefix: C:\\Users\\me\n");
    RecipeFiles files = Requirements.ofConda(yml).files();
    assertEquals(
        "\n" + body.replace("file:requirements", "1-requirements"), text(files, "environment.yml"));
    assertEquals("lightning\n", text(files, "1-requirements.txt"));
    assertEquals(Conda.fromFile(yml), Conda.fromFile(write("two.yml", "name: two\n" + body)));
  }

  @Test
  void badFilesAreRefusedWithTheMend() throws IOException {
    Path yml = write("environment.yml", "dependencies:\n  - python\n");
    Path loop = write("loop.txt", "-r loop.txt");
    refused("There is no file", () -> Venv.fromFile(folder.resolve("missing.txt")));
    refused("is a folder", () -> Venv.fromFile(folder));
    refused("Conda.fromFile", () -> Venv.fromFile(yml));
    refused("Venv.fromFile", () -> Conda.fromFile(loop));
    refused("includes itself", () -> Venv.fromFile(loop));
    refused("names \"gone.txt\"", () -> Venv.fromFile(write("r.txt", "-r gone.txt")));
    for (String project :
        List.of(
            "-e .", "--pre -e lib", "third_party/foo[a]", "foo/", "x @ file:lib", "-e x@file:.")) {
      refused("there is no pyproject.toml", () -> Venv.fromFile(write("r.txt", project)));
    }
    refused("nothing after it", () -> Venv.fromFile(write("r.txt", "-r \\")));
    refused("not closed", () -> Venv.fromFile(write("r.txt", "-r 'a.txt")));
    refused("--find-links", () -> Venv.fromFile(write("r.txt", "--index-url .")));
    refused("not a text file", () -> Venv.fromFile(write("r.txt", "PK\3\4\0\0")));
    refused("as it is", () -> Venv.existing("~/venv").pipOptions("--pre"));
    refused("one line", () -> Modules.load("a\nb"));
  }

  @Test
  void aPasswordInAPackagesUrlIsNotShown() {
    assertFalse(Venv.of("git+https://me:hunter2@example.org/a").toString().contains("hunter2"));
  }

  private static void refused(String words, Executable call) {
    String message = assertThrows(IllegalArgumentException.class, call).getMessage();
    assertTrue(message.contains(words), message);
  }

  private static String pick(Random random, String... choices) {
    return choices[random.nextInt(choices.length)];
  }

  private Path write(String name, String text) throws IOException {
    Files.createDirectories(folder.resolve(name).getParent());
    return Files.writeString(folder.resolve(name), text);
  }

  private static String text(RecipeFiles files, String name) {
    return new String(files.content(name), UTF_8);
  }
}
