package dev.berth.internal.rundir;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.berth.internal.util.Scripts;
import java.io.BufferedReader;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What {@code warn.sh} makes of {@code /proc} while a trainer changes what it shows. */
@EnabledOnOs(OS.LINUX)
class WarnScriptTest {
  /** It goes between running and sleeping all the time, as one that waits for a GPU does. */
  private static final String TRAINER =
      """
      import os, signal, time
      signal.signal(signal.SIGUSR2, lambda *_: (os.write(1, b"saved\\n"), os._exit(0)))
      with open("/proc/self/comm", "wb") as name: name.write(b"%s")
      print(os.getpid(), flush=True)
      end = time.time() + 600
      while time.time() < end:
          sum(range(5000))
          time.sleep(0.0001)
      """;

  private Process command;
  private BufferedReader output;

  @AfterEach
  void stop() {
    command.descendants().forEach(ProcessHandle::destroyForcibly);
    command.destroyForcibly().onExit().join();
  }

  @Test
  void seesTheHandlerOfABusyProgramAtEveryLook() throws Exception {
    String pid = startTrainer("python");
    String looks =
        """
        missed=0
        for look in {1..1000}; do inspect "$1"; has_signal "$caught" "$2" || missed=$((missed + 1)); done
        echo "missed $missed"
        """;
    String script = Scripts.load("wrapper/processes.sh", "wrapper/receivers.sh").text() + looks;

    assertEquals("missed 0\n", bash(script, pid, bash("kill -l USR2").strip()));
  }

  /** One name is cut within a character, and the other looks like the end of a "stat" file. */
  @ParameterizedTest
  @ValueSource(strings = {"tr\\xc3", ") S 1 1 1\\n"})
  void warnsAProgramWhateverItsName(String name) throws Exception {
    startTrainer(name);

    String log = bash(Scripts.load("wrapper/warn.sh").text(), "USR2", "USR2", "" + command.pid());

    assertEquals("USR2 indirect\n", log);
    assertEquals("saved", output.readLine());
  }

  /** Starts it below a shell, and returns its pid once it has its handler. */
  private String startTrainer(String name) throws IOException {
    command =
        new ProcessBuilder("bash", "-c", "python3 -c \"$0\"; exit", TRAINER.formatted(name))
            .redirectErrorStream(true)
            .start();
    output = command.inputReader(UTF_8);
    return output.readLine();
  }

  private static String bash(String script, String... arguments) throws IOException {
    List<String> words = new ArrayList<>(List.of("bash", "-c", script, "bash"));
    words.addAll(List.of(arguments));
    ProcessBuilder builder = new ProcessBuilder(words).redirectErrorStream(true);
    builder.environment().put("LC_ALL", "C.UTF-8");
    return new String(builder.start().getInputStream().readAllBytes(), UTF_8);
  }
}
