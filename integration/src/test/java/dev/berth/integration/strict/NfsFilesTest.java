package dev.berth.integration.strict;

import static dev.berth.JobState.SUCCEEDED;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;

import dev.berth.Allocation;
import dev.berth.Job;
import dev.berth.RemoteFiles;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A file that one call wrote is there for the next, though its host has just missed it. */
class NfsFilesTest extends StrictTestBase {
  @Test
  void aNodeSeesWhatTheClientWrote(@TempDir Path local) throws IOException {
    fixture().exec("mkdir -p written uploaded/deep queued");
    Files.writeString(Files.createDirectory(local.resolve("deep")).resolve("f"), "uploaded");
    try (Allocation node = cluster().allocate(SMALL)) {
      assertEquals("", node.run("cat written/f uploaded/deep/f queued/f f").stdout());

      cluster().files().write("written/f", "written");
      assertEquals("written", node.run("cat written/f").orThrow().stdout());
      cluster().files().upload(local, "uploaded");
      assertEquals("uploaded", node.run("cat uploaded/deep/f").orThrow().stdout());
      cluster().login().run("echo -n near >f").orThrow();
      assertEquals("near", node.run("cat f").orThrow().stdout());
      cluster().files().write("queued/f", "queued");
      Job job = cluster().submit(SMALL.onNode(node.host()), "cat queued/f");
      assertEquals("queued", assertEnds(SUCCEEDED, job).stdout());

      assertFalse(node.files().exists("written/g"));
      cluster().login().run("echo -n again >written/g").orThrow();
      assertEquals("again", node.files().read("written/g"));
    }
  }

  @Test
  void aNodeSeesAStoredCopyThatWasRemovedAndSentAgain(@TempDir Path local) throws IOException {
    List<Path> jar = List.of(Files.writeString(local.resolve("a.jar"), "stored"));
    String copy = cluster().files().store(jar, path -> true).get(0);
    fixture().exec("rm -r " + copy.substring(0, copy.lastIndexOf('/')));
    try (Allocation node = cluster().allocate(SMALL)) {
      assertFalse(node.run("cat", copy).succeeded());

      cluster().files().store(jar, path -> true);

      Job job = cluster().submit(SMALL.onNode(node.host()), "cat " + copy);
      assertEquals("stored", assertEnds(SUCCEEDED, job).stdout());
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
