package dev.berth.examples;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class LayersTest {
  /** Each of core's packages may use only those before it. */
  private static final List<String> ORDER =
      List.of(
          ".internal.text",
          ".internal.terminal",
          "",
          ".spi",
          ".env",
          ".internal.transport",
          ".internal.transport.ssh",
          ".internal.store",
          ".internal.direct",
          ".internal.view",
          ".internal.job",
          ".internal.allocation",
          ".internal.sweep",
          ".internal.files",
          ".internal.notebook",
          ".internal");

  private static final Set<String> STATIC_ENTRY_POINTS = Set.of("Berth.java", "Cluster.java");
  private static final Pattern PACKAGE = Pattern.compile("package dev\\.berth([.a-z]*);");
  private static final Pattern USE = Pattern.compile("dev\\.berth((?:\\.[a-z]+)*)\\.[A-Z]");

  @Test
  void coresPackagesDependOneWay() throws IOException {
    List<String> faults = new ArrayList<>();
    for (Path file : sources("core")) {
      String code = code(file);
      Matcher own = PACKAGE.matcher(code);
      assertTrue(own.find() && ORDER.contains(own.group(1)), file + " has no place in the order");
      for (Matcher use = USE.matcher(code); use.find(); ) {
        boolean entry =
            STATIC_ENTRY_POINTS.contains(file.getFileName().toString())
                && use.group(1).equals(".internal");
        if (ORDER.indexOf(use.group(1)) > ORDER.indexOf(own.group(1)) && !entry) {
          faults.add(file.getFileName() + " uses dev.berth" + use.group(1));
        }
      }
    }
    assertEquals(List.of(), faults);
  }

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
