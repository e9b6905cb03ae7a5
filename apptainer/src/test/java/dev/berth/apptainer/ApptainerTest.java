package dev.berth.apptainer;

import static java.nio.charset.StandardCharsets.UTF_16LE;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.berth.Profile;
import dev.berth.env.Venv;
import dev.berth.spi.Recipe;
import dev.berth.spi.RecipeFiles;
import dev.berth.spi.Site;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.function.Executable;
import org.junit.jupiter.api.io.TempDir;

class ApptainerTest {
  private record Described(Profile profile, String user, String workDir, String machine)
      implements Site {
    @Override
    public String expand(String path) {
      return path.startsWith("/") ? path : "/home/me/" + path.replace("~/", "");
    }
  }

  private static final Site SITE =
      new Described(
          Profile.local()
              .with("apptainer.modules", List.of("apptainer"))
              .with("python.modules", List.of("python"))
              .with("python.pipOptions", List.of("--no-index")),
          "me",
          "/work",
          "login");

  @TempDir Path folder;

  @Test
  void onlyWhatIsNotAnImageOnTheClusterIsBuilt() {
    for (String built : List.of("docker://ubuntu:24.04", "oras://example.org/a:1", "~/a.def")) {
      assertEquals(Optional.of("images"), recipe(Apptainer.image(built)).folder(), built);
    }
    assertEquals(Optional.empty(), recipe(Apptainer.image("~/a.sif")).folder());
    assertEquals(Optional.of("images"), recipe(Apptainer.image("~/a.sif").sandbox()).folder());
    assertEquals(
        "docker-archive:/home/me/a.tar",
        recipe(Apptainer.image("docker-archive:~/a.tar")).inputs().get("source"));
  }

  @Test
  void aTokenInTheUriIsHiddenAndADigestIsShown() {
    for (String secret : List.of("token", "me:hush")) {
      assertThat(Apptainer.image("docker://" + secret + "@example.org/a@sha256:00"))
          .hasToString("container docker://(secret)@example.org/a@sha256:00");
    }
    assertThat(Apptainer.image("docker://ubuntu:24.04@sha256:00"))
        .hasToString("container docker://ubuntu:24.04@sha256:00");
  }

  @Test
  void theWayAContainerIsEnteredCausesNoSecondPull() {
    Apptainer plain = Apptainer.image("docker://ubuntu");
    Apptainer other = plain.contained().home("~/h").bind("/data").options("--writable-tmpfs");
    assertNotEquals(plain, other);
    assertEquals(recipe(plain).inputs(), recipe(other).inputs());
    assertNotEquals(recipe(plain).inputs(), recipe(plain.sandbox()).inputs());
  }

  @Test
  void theSitesModulesLoadOnlyWhereTheyApply() {
    Apptainer image = Apptainer.image("a.sif");
    assertEquals(List.of("apptainer"), recipe(image).modules());

    Recipe inside = Venv.of("lightning").recipe(SITE, List.of(image));
    assertEquals(List.of(), inside.modules());
    assertEquals("", inside.inputs().get("options"));
    assertEquals("--system-site-packages", inside.inputs().get("system"));
  }

  @Test
  void aDefinitionBringsItsFilesAndIsTheSameHoweverItWasSaved() throws IOException {
    Files.createDirectories(folder.resolve("src/deep"));
    Files.writeString(folder.resolve("src/deep/a.py"), "a");
    Files.writeString(folder.resolve("b.txt"), "b");
    String text =
        """
        Bootstrap: docker
        From: ubuntu
        %files
          # the project
          src/ /opt/src
          *.txt /opt/
          b.txt
          /on/the/cluster /opt/data
        %files from first
          bin/tool /bin/tool
        %post
          make
        """;
    Path file = Files.writeString(folder.resolve("a.def"), text);
    RecipeFiles files = DefinitionFile.gather(file);
    assertEquals(List.of("1/src/deep/a.py", "2/b.txt", "3/b.txt", "image.def"), files.names());
    assertEquals(
        text.replace("  src/ ", "    1/src ")
            .replace("  *.txt", "    2/*.txt")
            .replace("  b.txt", "    3/b.txt /b.txt"),
        new String(files.content("image.def"), UTF_8));

    Apptainer plain = Apptainer.fromFile(file);
    Files.write(file, ("\uFEFF" + text.replace("\n", "\r\n")).getBytes(UTF_16LE));
    assertEquals(plain, Apptainer.fromFile(file));
    Files.writeString(folder.resolve("b.txt"), "changed");
    assertNotEquals(plain, Apptainer.fromFile(file));
  }

  @Test
  void badArgumentsAreRefusedAtOnce() throws IOException {
    Path dockerfile = Files.writeString(folder.resolve("Dockerfile"), "FROM ubuntu\n");
    Path gap = Files.writeString(folder.resolve("a.def"), "Bootstrap: scratch\n%files\ngone /x\n");
    refused("Bootstrap", () -> Apptainer.fromFile(dockerfile));
    refused("\"gone\"", () -> Apptainer.fromFile(gap));
    refused("not empty", () -> Apptainer.image(" "));
    refused("start with /", () -> Apptainer.image("a.sif").bind("/data", "data"));
  }

  private static Recipe recipe(Apptainer container) {
    return container.recipe(SITE, List.of());
  }

  private static void refused(String words, Executable call) {
    String message = assertThrows(IllegalArgumentException.class, call).getMessage();
    assertTrue(message.contains(words), message);
  }
}
