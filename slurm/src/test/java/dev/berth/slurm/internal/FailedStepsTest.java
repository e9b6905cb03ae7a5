package dev.berth.slurm.internal;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.berth.spi.Script;
import java.io.IOException;
import org.junit.jupiter.api.Test;

class FailedStepsTest {
  @Test
  void asksOnceForAnArrayOfManyFailedTasks() throws IOException {
    String output = output(listRecords("echo \"$3|OUT_OF_MEMORY\""));

    assertTrue(output.endsWith("@@ steps \n--jobs=71,7|OUT_OF_MEMORY\n"), output);
  }

  @Test
  void failsIfTheStepsCannotBeRead() throws IOException, InterruptedException {
    Process bash = listRecords("return 3");
    String output = output(bash);

    assertEquals(3, bash.waitFor(), output);
  }

  private static Process listRecords(String stepsAnswer) throws IOException {
    String sacct =
        """
        sacct() {
          [[ $3 == --allocations ]] || { %s; return; }
          for id in 71_{0..200} 7; do echo "$id|FAILED|1:0|n1|job"; done
          echo '8|COMPLETED|0:0|n1|job'
        }
        """
            .formatted(stepsAnswer);
    String tools = Script.read(FailedStepsTest.class.getResourceAsStream("tools.sh")).text();
    return new ProcessBuilder("bash", "-c", sacct + tools, "tools.sh", "-", "list_records")
        .redirectErrorStream(true)
        .start();
  }

  private static String output(Process process) throws IOException {
    return new String(process.getInputStream().readAllBytes(), UTF_8);
  }
}
