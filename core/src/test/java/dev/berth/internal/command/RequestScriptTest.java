package dev.berth.internal.command;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.berth.internal.util.Scripts;
import dev.berth.spi.Sh;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class RequestScriptTest {
  @TempDir Path machine;

  @ParameterizedTest
  @CsvSource({
    "berth-node.abcdef, true",
    "berth-node.abcdef, false",
    "berth-login.abcdef, true",
    "berth-login.abcdef, false"
  })
  void aReportFailsIfTheFolderGoesAsTheOutputIsRead(String name, boolean ended) throws Exception {
    Path spool = spool(name, ended);
    // The report prints the command's state first, and then reads its output.
    String takeFolder = "echo() { builtin echo \"$@\"; mv \"$berth_spool\" \"$berth_spool.1\"; }";

    assertEquals(66, request(takeFolder, "report", spool, "key-1 nothing 0 100 0 100").waitFor());
  }

  @Test
  void clearTakesTheFolderAwayInOneStep() throws Exception {
    Path spool = spool("berth-login.abcdef", true);
    String watchRm =
        "rm() { [[ -e $berth_spool ]] && echo reachable || echo gone; command rm \"$@\"; }";

    Process clear = request(watchRm, "clear", spool, "-");

    assertEquals("gone\n", new String(clear.getInputStream().readAllBytes(), UTF_8));
    assertEquals(0, clear.waitFor());
    assertEquals(List.of(), List.of(machine.toFile().list()));
  }

  @Test
  void clearCanBeRepeated() throws Exception {
    assertEquals(0, request("", "clear", machine.resolve("berth-login.abcdef"), "-").waitFor());
  }

  /** Makes a folder with one command, whose supervisor is this JVM, so that it counts as alive. */
  private Path spool(String name, boolean ended) throws IOException {
    Path spool = Files.createDirectory(machine.resolve(name));
    Files.writeString(
        spool.resolve("key-1.state"),
        ProcessHandle.current().pid() + "\nstarted\n" + (ended ? "exit 0 none\n" : ""));
    Files.writeString(spool.resolve("key-1.out"), "result\n");
    return spool;
  }

  private static Process request(String prelude, String action, Path spool, String words)
      throws IOException {
    String script = prelude + "\n" + Scripts.load("rundir/range.sh", "command/request.sh").text();
    String line = Sh.join("bash", "-c", script, "bash", action, spool.toString()) + " " + words;
    return new ProcessBuilder("bash", "-c", line).start();
  }
}
