package dev.berth;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Path;
import java.util.Objects;

/** Archives of the run directories that a release wrote. */
public final class RunArchives {
  private RunArchives() {}

  /** Unpacks one of this package's archives into a work directory. */
  public static void unpack(String name, Path work) throws IOException, InterruptedException {
    String flags = name.endsWith(".gz") ? "-xzof" : "-xof";
    Process tar = new ProcessBuilder("tar", flags, "-").directory(work.toFile()).start();
    try (InputStream archive = RunArchives.class.getResourceAsStream(name);
        OutputStream input = tar.getOutputStream()) {
      Objects.requireNonNull(archive).transferTo(input);
    }
    assertEquals(0, tar.waitFor());
  }
}
