package dev.berth.slurm.internal;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.berth.spi.Script;
import java.io.IOException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** How a running job reads its own times from squeue. */
class JobClockTest {
  @ParameterizedTest
  @CsvSource({
    "0:08 1:00:00 N/A, 8/3600/",
    "58:09 1:00:00 N/A, 3489/3600/yes",
    "58:09 1:00:00 1798206638, 3489/3600/",
    "1-00:00:09 UNLIMITED N/A, 86409//"
  })
  void readsTheTimesAndWhetherSlurmsTimerIsDue(String row, String expected) throws IOException {
    assertEquals(
        expected + "\n", run(row, "berth_clock; echo $berth_used/$berth_granted/$berth_reminder"));
  }

  @Test
  void losesNoSignalThatComesMeanwhile() throws IOException {
    String signalsTwice =
        """
        trap 'echo trapped' TERM
        berth_seconds() { kill -TERM $$; sleep 0.1; echo 1; }
        berth_clock
        """;
    assertEquals("trapped\ntrapped\n", run("0:01 1:00 N/A", signalsTwice));
  }

  private static String run(String row, String lines) throws IOException {
    String script =
        Script.read(JobClockTest.class.getResourceAsStream("queries.sh")).text()
            + "berth_lead=120; berth_show_job() { echo %s; }\n".formatted(row)
            + lines;
    Process bash = new ProcessBuilder("bash", "-c", script).redirectErrorStream(true).start();
    return new String(bash.getInputStream().readAllBytes(), UTF_8);
  }
}
