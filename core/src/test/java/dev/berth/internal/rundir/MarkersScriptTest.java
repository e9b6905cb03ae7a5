package dev.berth.internal.rundir;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.berth.internal.util.Scripts;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class MarkersScriptTest {
  private static final String ENDS_AT_STEP =
      """
      echo whole >"$1/.output"
      end() { echo text | tee "$1"/{holder,note,cancelled} >/dev/null; mv "$1"/{.output,done}; }
      trap '((++step != %d)) || end "$1"' DEBUG
      """;

  @Test
  void aJobThatEndsDuringTheReadIsNeverDoneWithoutWhatCameBefore(@TempDir Path runs)
      throws Exception {
    Set<Boolean> sawDone = new HashSet<>();
    for (int step = 1; step <= 60; step++) {
      Path job = Files.createDirectory(runs.resolve("job" + step));
      String script = ENDS_AT_STEP.formatted(step) + Scripts.load("rundir/markers.sh").text();

      Process read = new ProcessBuilder("bash", "-c", script, "-", job.toString()).start();
      List<String> fields =
          List.of(new String(read.getInputStream().readAllBytes(), UTF_8).split("\0", -1));

      assertEquals(0, read.waitFor());
      sawDone.add(fields.contains("done"));
      assertTrue(
          !fields.contains("done") || fields.containsAll(List.of("holder", "note", "cancelled")),
          "step " + step + ": " + fields);
    }
    assertEquals(Set.of(true, false), sawDone);
  }
}
