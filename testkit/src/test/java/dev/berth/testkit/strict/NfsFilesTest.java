package dev.berth.testkit.strict;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;

import dev.berth.Allocation;
import dev.berth.RemoteFiles;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A file that one call wrote is there for the next, though its host has just missed it. */
class NfsFilesTest extends StrictTestBase {
  @Test
  void aCommandSeesWhatTheClientWrote() {
    String file = fixture().folder() + "/late";
    try (Allocation node = cluster().allocate(SMALL)) {
      assertFalse(node.run("cat", file).succeeded());

      cluster().files().write(file, "written");

      assertEquals("written", node.run("cat", file).orThrow().stdout());
    }
  }

  @Test
  void theClientSeesWhatACommandWrote(@TempDir Path local) throws IOException {
    String file = fixture().folder() + "/late";
    RemoteFiles files = cluster().files();
    try (Allocation node = cluster().allocate(SMALL)) {
      assertFalse(files.exists(file));

      node.run("echo written >" + file).orThrow();

      files.download(file, local.resolve("copy"));
      assertEquals("written\n", Files.readString(local.resolve("copy")));
    }
  }
}
