package dev.berth.internal.command;

import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.berth.internal.util.Scripts;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class SupervisorScriptTest {
  private static final String KILLED_AT_THE_FORK =
      """
      berth_spool=$PWD
      set -T
      trap '[[ $BASH_COMMAND != "berth_pid=\\$!" ]] || kill -USR1 $$' DEBUG
      berth_supervise key tag file none -
      """;

  @Test
  void aCommandThatIsKilledAsItIsForkedIsNoSuccess(@TempDir Path spool) throws Exception {
    Files.writeString(spool.resolve("key.tag.sh"), "exec sleep 30");

    new ProcessBuilder(
            "bash", "-c", Scripts.load("command/supervise.sh").text() + "\n" + KILLED_AT_THE_FORK)
        .directory(spool.toFile())
        .redirectErrorStream(true)
        .redirectOutput(ProcessBuilder.Redirect.DISCARD)
        .start()
        .waitFor();

    List<String> state = Files.readAllLines(spool.resolve("key.state"));
    assertEquals("exit 143 killed", state.get(state.size() - 1));
  }
}
