package dev.berth.internal.rundir;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.berth.internal.util.Scripts;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class DamagedStartTest {
  @Test
  void anEmptyStartMarkerHidesNoLaterAttempt() {
    Markers markers =
        Markers.parse(
            Map.of("attempt-2", "1200 42 10 3 gpu02\n", "done", "SUCCEEDED 1300 0 none 20 3\n"));

    assertEquals(2, markers.attempts().size());
    assertTrue(markers.done().isPresent());
  }

  @Test
  void theWrapperOutlivesASignalThatEndsItsHelpers(@TempDir Path work) throws Exception {
    Path run = Files.createDirectories(work.resolve("runs/key-1"));
    Files.writeString(run.resolve("wrapper.sh"), Scripts.load("wrapper/wrapper.sh").text());
    Files.writeString(run.resolve("command.sh"), "echo ran");
    for (String tool : List.of("date", "wc", "mv")) {
      String diesOnce =
          "#!/bin/bash\n[ -e $0.died ] || { : >$0.died; kill $$; }\nPATH=${PATH#*:} exec ${0##*/} \"$@\"\n";
      Files.setPosixFilePermissions(
          Files.writeString(work.resolve(tool), diesOnce),
          PosixFilePermissions.fromString("rwx------"));
    }
    String job =
        "PATH=$0:$PATH berth_run=$PWD berth_scheduler_id=1 berth_attempts=1 berth_grace=5; . ./wrapper.sh";

    assertEquals(
        0,
        new ProcessBuilder("bash", "-c", job, work.toString())
            .directory(run.toFile())
            .start()
            .waitFor());

    Markers markers =
        Markers.parse(
            Map.of(
                "attempt-1",
                Files.readString(run.resolve("attempt-1")),
                "done",
                Files.readString(run.resolve("done"))));
    assertEquals(4, markers.lastExit().orElseThrow().stdoutSize());
  }
}
