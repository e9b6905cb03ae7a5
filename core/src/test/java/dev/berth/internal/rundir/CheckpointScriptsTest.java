package dev.berth.internal.rundir;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.berth.internal.util.Scripts;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Hands a checkpoint on where a file system or a kill gets in the way. */
class CheckpointScriptsTest {
  private static final String INHERIT =
      Scripts.load("rundir/inherit-checkpoint.sh").text()
          + "berth_inherit_checkpoint \"$PWD/$1\" \"$PWD\"\n";
  private static final String OWN =
      "BERTH_CHECKPOINT_DIR=$PWD/$1/checkpoint\n" + Scripts.code("rundir/own-checkpoint.sh");

  private final Path runs;

  CheckpointScriptsTest(@TempDir Path runs) throws IOException {
    this.runs = runs;
    Files.createDirectories(runs.resolve("old/checkpoint"));
    Files.writeString(model("old"), "weights");
  }

  @Test
  void copiesWhereThereAreNoHardLinks() throws Exception {
    String noLinks =
        "cp() { [[ $1 != -al ]] || { mkdir \"$3\"; return 1; }; command cp \"$@\"; }\n";

    assertEquals("0", run(noLinks + INHERIT, retry("new", "old")));

    assertOwnCopy("new");
  }

  @Test
  void failsIfTheOldJobHasGone() throws Exception {
    assertTrue(run(INHERIT, retry("new", "gone")).contains("has just been deleted"));
  }

  @Test
  void losesNothingToAKillAfterAnyStep() throws Exception {
    for (int step = 1; step <= 5; step++) {
      String killed = retry("killed" + step, "old");
      assertEquals("0", run(INHERIT, killed));
      String dies =
          "left=%s; for tool in cp mv rm; do eval \"$tool() { command $tool \\\"\\$@\\\" || return; ((--left)) || exit 9; }\"; done\n"
              .formatted(step);
      assertEquals("9", run(dies + OWN, killed));
      String next = retry("next" + step, killed);
      assertEquals("0", run(INHERIT, next));

      for (String id : List.of(killed, next)) {
        assertEquals("0", run(OWN, id));
        assertOwnCopy(id);
      }
    }
  }

  @Test
  void runsNothingOnSharedFilesWhenTheDiskIsFull() throws Exception {
    assertEquals("0", run(INHERIT, retry("new", "old")));

    assertNotEquals("0", run("cp() { return 1; }\n" + OWN, "new"));

    assertEquals("0", run(OWN, "new"));
    assertOwnCopy("new");
  }

  private void assertOwnCopy(String id) throws IOException {
    try (Stream<Path> files = Files.list(runs.resolve(id + "/checkpoint"))) {
      assertEquals(List.of(model(id)), files.toList());
    }
    assertEquals("weights", Files.readString(model(id)));
    assertFalse(Files.isSameFile(model("old"), model(id)));
  }

  private Path model(String id) {
    return runs.resolve(id + "/checkpoint/model");
  }

  private String retry(String id, String old) throws IOException {
    Files.writeString(Files.createDirectory(runs.resolve(id)).resolve("retry-of"), old + "\n");
    return id;
  }

  /** Returns what the script prints, and then its exit code. */
  private String run(String script, String id) throws IOException, InterruptedException {
    Process bash =
        new ProcessBuilder("bash", "-c", script, "-", id)
            .directory(runs.toFile())
            .redirectErrorStream(true)
            .start();
    return new String(bash.getInputStream().readAllBytes(), UTF_8) + bash.waitFor();
  }
}
