package dev.berth.internal.direct;

import static dev.berth.internal.direct.Box.GATE;
import static dev.berth.internal.direct.Box.eventually;
import static dev.berth.internal.direct.Box.open;
import static dev.berth.internal.direct.Box.read;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.berth.JobState;
import dev.berth.spi.JobRef;
import dev.berth.spi.Script;
import java.io.IOException;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A job's processes that have a session of their own, and whose parent has ended. */
class StrayProcessesTest {
  private static final String STRAY =
      "(perl -MPOSIX -e 'setsid; system \"echo $$ >child\"; exec qw(sleep 120)' &)\n" + GATE;

  @TempDir Path root;

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void endWithTheirOwnJobOnly(boolean withoutProc) throws IOException {
    try (Box box = new Box(root, withoutProc, profile -> profile)) {
      JobRef ending = box.job(STRAY).submit();
      JobRef cancelled = box.job(STRAY).submit();
      String first = read(ending, "child");
      String second = read(cancelled, "child");
      open(ending);
      eventually(() -> !box.history(ending).isEmpty());
      assertTrue(hasEnded(box, first));
      assertFalse(hasEnded(box, second));
      // The client's own script reads /proc in any case, and would take the other job for dead.
      if (withoutProc) {
        open(cancelled);
      } else {
        box.cancel(cancelled);
      }
      eventually(() -> !box.history(cancelled).isEmpty());
      assertTrue(hasEnded(box, second));
    }
  }

  @Test
  void endWhenTheJobsOwnProcessesWereKilled() throws IOException {
    try (Box box = new Box(root, false, profile -> profile)) {
      JobRef job = box.job("echo $PPID $$ >own\n" + STRAY).submit();
      String child = read(job, "child");
      box.host.run(Script.line("kill -9 " + read(job, "own")));
      assertEquals(JobState.NODE_FAILED, box.ending(job).state());
      eventually(() -> hasEnded(box, child));
    }
  }

  private static boolean hasEnded(Box box, String pid) {
    String state = box.host.run(Script.line("ps -o stat= -p " + pid)).stdout().strip();
    return state.isEmpty() || state.startsWith("Z");
  }
}
