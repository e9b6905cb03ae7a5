package dev.berth.internal.terminal;

import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.berth.internal.util.Reporter;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;

class TerminalProgressTest {
  private final StringBuilder written = new StringBuilder();

  @Test
  void keepsOneStatusLineBelowTheNotices() {
    Reporter reporter = reporter(true, true);

    reporter.status("sweep", "waiting");
    reporter.notice("sweep", "\033[31mmaintenance\007 at noon");
    assertEquals(List.of("sweep: maintenance at noon", "sweep: waiting"), screen());

    reporter.status("sweep", "1 of 4\ndone", 0.25, Duration.ofSeconds(30));
    assertEquals("[#####---------------] 25%, 1m30s left  sweep: 1 of 4 done", screen().get(1));

    reporter.done("sweep", "finished");
    assertEquals(List.of("sweep: maintenance at noon", "sweep: finished"), screen());
  }

  @Test
  void writesALogOnlyWhatChanges() {
    Reporter reporter = reporter(false, true);

    reporter.done("job", "needed no waiting");
    reporter.status("job", "pending");
    reporter.status("job", "pending");
    for (int part = 0; part < 150; part++) {
      reporter.status("upload", "part " + part, part / 1000.0, Duration.ZERO);
    }

    assertEquals(
        """
        job: pending
        [--------------------] 0%  upload: part 0
        [##------------------] 10%  upload: part 100
        """,
        written.toString());
  }

  @Test
  void leavesAPromptAloneExceptForNotices() {
    Reporter reporter = reporter(true, false);

    reporter.status("job", "pending");
    reporter.done("job", "running");
    reporter.notice("job", "preempted");

    assertEquals("\r\njob: preempted\r\n", written.toString());
  }

  private Reporter reporter(boolean terminal, boolean ownsScreen) {
    return new Reporter(new TerminalProgress(written::append, terminal, () -> ownsScreen));
  }

  /** Returns what a terminal would show. */
  private List<String> screen() {
    String shown = written.toString().replaceAll("[^\n]*\r\033\\[K|\033\\[\\?7[hl]", "");
    return shown.lines().map(String::strip).toList();
  }
}
