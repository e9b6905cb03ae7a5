package dev.berth.apptainer;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.function.Executable;
import org.junit.jupiter.api.io.TempDir;

class DefinitionLimitsTest {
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
      assertEquals(0, child.waitFor(), Files.readString(folder.resolve("printed")));
    } finally {
      child.destroyForcibly();
    }
  }

  record Child(Path folder) {
    public static void main(String[] arguments) throws IOException {
      Child child = new Child(Path.of(arguments[0]));
      assertRefused("131,071", () -> Apptainer.image("x".repeat(200_000)));
      assertRefused("16 MiB", () -> child.define("x".repeat(17 << 20)));
      assertRefused("200,000 lines", () -> child.define("\n".repeat(4_000_000)));
      assertRefused("4,095", () -> child.define("%files\n" + "a/".repeat(100_000)));
      Files.writeString(child.folder.resolve("one"), "");
      assertRefused("1000 files", () -> child.define("%files\n" + "one\n".repeat(1001)));
      Files.createDirectories(child.folder.resolve("empty"));
      assertRefused(
          "100,000 folders", () -> child.define("%files\n" + "empty/.\n".repeat(100_001)));
      child.define("%post\n" + " ".repeat(200_000) + "true");
    }

    private void define(String text) throws IOException {
      Apptainer.fromFile(
          Files.writeString(folder.resolve("image.def"), text + "\nBootstrap: docker\n"));
    }

    private static void assertRefused(String words, Executable call) {
      String message = assertThrows(IllegalArgumentException.class, call).getMessage();
      assertTrue(message.contains(words), message);
    }
  }
}
