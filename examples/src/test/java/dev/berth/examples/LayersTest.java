package dev.berth.examples;

import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class LayersTest {
  @Test
  void otherModulesKeepOutOfCoresInternals() throws IOException {
    for (String module : List.of("slurm", "condor", "apptainer", "testkit", "examples")) {
      for (Path file : sources(module)) {
        assertTrue(!code(file).contains("dev.berth.internal"), file.toString());
      }
    }
  }

  @Test
  void coreNeverBranchesOnASchedulersName() throws IOException {
    Pattern branch =
        Pattern.compile(
            "(equals\\(|case )\"(slurm|condor|direct)\"|\"(slurm|condor|direct)\"\\.equals");
    for (Path file : sources("core")) {
      assertTrue(!branch.matcher(code(file)).find(), file.toString());
    }
  }

  private static String code(Path file) throws IOException {
    return Files.readString(file).replaceAll("(?s)/\\*\\*.*?\\*/", "");
  }

  private static List<Path> sources(String module) throws IOException {
    try (Stream<Path> files = Files.walk(Path.of("..", module, "src/main/java/dev"))) {
      return files.filter(file -> file.toString().endsWith(".java")).toList();
    }
  }
}
