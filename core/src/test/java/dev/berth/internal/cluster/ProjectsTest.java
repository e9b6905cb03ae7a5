package dev.berth.internal.cluster;

import static java.util.stream.Collectors.toSet;
import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.berth.Command;
import dev.berth.Project;
import dev.berth.env.Conda;
import dev.berth.env.Venv;
import dev.berth.internal.rundir.Snapshot;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ProjectsTest {
  @TempDir Path folder;
  private final List<Project> synced = new ArrayList<>();
  private final Projects projects =
      new Projects(
          project -> {
            synced.add(project);
            return snapshot("/code/" + project.folder().getFileName());
          });

  @Test
  void foldersAreFoundInTheCommandsProjectOrSyncedOnceAsProjectsOfTheirOwn() throws IOException {
    write("app/.gitignore", "clone/");
    Venv venv = venv(".", "third_party/foo", "../common/inner", "../common", "clone");
    Project project = Project.at(folder.resolve("app")).keep("results");
    for (String point : List.of("1", "2")) {
      assertEquals(
          List.of(
              "/code/app",
              "/code/app/./third_party/foo",
              "/code/common/./inner",
              "/code/common",
              "/code/clone"),
          places(Command.of("train", point).from(project).in(venv)));
    }
    assertEquals(
        List.of(
            project, Project.at(folder.resolve("common")), Project.at(folder.resolve("app/clone"))),
        synced);
  }

  @Test
  void aCommandWithNoProjectKeepsItsDirectoryAndEachLayerGetsItsOwnVariables() throws IOException {
    Venv venv = venv("lib");
    write("app/setup.py", "");
    Conda conda = Conda.fromFile(write("app/e.yml", "dependencies:\n- pip:\n  - -e ."));
    Command command = Command.of("train").in(conda.then(venv));
    assertEquals(List.of("/code/app", "/code/app/./lib"), places(command));
    assertEquals(Optional.empty(), projects.place(command).directory());
  }

  @Test
  void anEarlierSnapshotServesAProjectThatIsNoLongerHere() throws IOException {
    Venv venv = venv("lib");
    Files.move(folder.resolve("app"), folder.resolve("moved"));
    Project project = Project.at(folder.resolve("app"));
    projects.reusing(project, snapshot("/code/old"));
    assertEquals(List.of("/code/old/./lib"), places(Command.of("train").from(project).in(venv)));
    assertEquals(List.of(), synced);
  }

  @Test
  void aBuildAloneGetsNoData() throws IOException {
    List<String> sent =
        List.of(
            ".gitignore",
            "docs/intro.md",
            "src/a/b.py",
            "lib/p/__init__.py",
            "lib/p/conf/x.yaml",
            "csrc/k.cu",
            "data/prepare.py");
    for (String name : sent) {
      write(name, "ignored/");
    }
    for (String name :
        List.of("data/1.txt", "images/a.png", "ignored/a.py", "env/pyvenv.cfg", "env/lib/a.py")) {
      write(name, "");
    }
    write("weights.pt", "x".repeat(2 << 20));
    Path metadata = write("pyproject.toml", "readme = 'docs/intro.md'");
    Set<Path> found = PackageFiles.forBuild(folder);
    assertEquals(
        sent.stream().map(folder::resolve).collect(toSet()),
        found.stream()
            .filter(path -> Files.isRegularFile(path) && !path.equals(metadata))
            .collect(toSet()));
    assertEquals(
        List.of(true, true, false),
        List.of("pyproject.toml", "src/a", "images").stream()
            .map(name -> found.contains(folder.resolve(name)))
            .toList());
  }

  private List<String> places(Command command) {
    return List.copyOf(projects.place(command).env().values());
  }

  private Venv venv(String... packages) throws IOException {
    for (String name : packages) {
      write("app/" + name + "/setup.py", "");
    }
    return Venv.fromFile(write("app/r.txt", "-e " + String.join("\n-e ", packages)));
  }

  private static Snapshot snapshot(String path) {
    return new Snapshot(path, Optional.empty(), false);
  }

  private Path write(String name, String text) throws IOException {
    Path file = folder.resolve(name).normalize();
    Files.createDirectories(file.getParent());
    return Files.writeString(file, text);
  }
}
