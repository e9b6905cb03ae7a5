package dev.berth.internal.rundir;

import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.berth.internal.rundir.Markers.Exit;
import dev.berth.internal.util.Scripts;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.RepeatedTest;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Starts the wrapper as a scheduler would, in the orders that a real one seldom produces. */
class WrapperTest {
  private static final String WAITS = "echo ran; for n in {1..600}; do sleep 0.1 & wait $!; done";

  private Path run = Path.of("");

  @BeforeEach
  void makeRunDirectory(@TempDir Path work) throws IOException {
    run = Files.createDirectories(work.resolve("runs/key-1"));
    Files.writeString(run.resolve("wrapper.sh"), Scripts.load("wrapper/wrapper.sh").text());
  }

  @Test
  void letsOneOfManyTwinsRunTheCommand() throws Exception {
    write("command.sh", "echo ran");
    List<Process> twins = new ArrayList<>();
    for (int id = 1; id <= 6; id++) {
      twins.add(start(id, 3));
    }
    List<Integer> codes = twins.stream().map(twin -> twin.onExit().join().exitValue()).toList();

    assertEquals(List.of(0, 1, 1, 1, 1, 1), codes.stream().sorted().toList());
    assertEquals("ran\n", read("stdout"));
    assertEquals(
        List.of(Integer.toString(codes.indexOf(0) + 1)),
        markers().attempts().stream().map(Markers.Start::schedulerId).toList());
  }

  @Test
  void resumesOnlyTheJobThatHasTheClaimAndNeverAFinishedOne() throws Exception {
    write("secrets", "export WORD=hush\n");
    write("command.sh", "[ $BERTH_ATTEMPT = 2 ] && echo $WORD && exit; " + WAITS);
    terminate(start(1, 3));
    assertEquals("STOPPED TERMINATED", lastExit());
    assertEquals("terminated\n", read("requeued"));

    assertEquals(1, start(2, 3).waitFor());
    assertEquals(0, start(1, 3).waitFor());
    assertEquals(0, start(1, 3).waitFor());

    assertEquals("ran\nhush\n", read("stdout"));
    assertEquals(2, markers().attempts().size());
    assertFalse(Files.exists(run.resolve("secrets")));
  }

  @Test
  void doesNotRunACommandTwiceWhenItsNodeHasFailed() throws Exception {
    write("command.sh", "echo ran");
    write("attempt-1", "1000 1 0 0 gpu01\n");

    assertEquals(1, start(1, 1).waitFor());

    assertEquals(Markers.Cause.RESTARTED, markers().done().orElseThrow().cause());
    assertFalse(Files.exists(run.resolve("stdout")));
  }

  @Test
  void doesNotStartACommandThatIsCancelled() throws Exception {
    write("command.sh", "echo ran");
    write("cancelled", "by ada\n");

    assertEquals(1, start(1, 3).waitFor());

    assertEquals(Markers.Cause.CANCELLED, markers().done().orElseThrow().cause());
    assertEquals(List.of(), markers().attempts());
  }

  @Test
  void takesACleanExitAfterACancelForNoSuccess() throws Exception {
    write("command.sh", "trap 'exit 0' TERM; echo by ada >cancelled; " + WAITS);

    assertEquals(143, terminate(start(1, 3)));

    assertEquals("STOPPED CANCELLED", lastExit());
    assertFalse(Files.exists(run.resolve("requeued")));
  }

  @Test
  void waitsForADiskThatIsSlowToTakeTheLastOutput() throws Exception {
    write("command.sh", "seq 1000");
    runBefore("cat", "sleep 5");

    assertEquals(0, start(1, 1).waitFor());

    assertEquals(1000, read("stdout").lines().count());
    Exit exit = markers().lastExit().orElseThrow();
    assertEquals(read("stdout").length(), exit.stdoutSize());
    assertFalse(exit.outputLost() || exit.leftOpen());
  }

  /** A scheduler kills what a job has left behind, and may reach a cat before its copier. */
  @Test
  void aCopierThatFailsAfterTheEndDoesNotCallTheOutputLost() throws Exception {
    write(
        "command.sh",
        "setsid bash -c 'while [ -e cats ]; do echo late; sleep 0.1; done' &\nuntil [ -s stdout ]; do sleep 0.1; done");
    write("cats", "");
    runBefore("cat", "echo $$ >>cats");
    assertEquals(0, start(1, 1).waitFor());

    List<String> cats = read("cats").lines().toList();
    cats.stream()
        .flatMap(pid -> ProcessHandle.of(Long.parseLong(pid)).stream())
        .forEach(ProcessHandle::destroyForcibly);
    // The copier starts another cat once it has dealt with the failure.
    await().atMost(Duration.ofMinutes(1)).until(() -> read("cats").lines().count() > cats.size());

    assertTrue(read("stdout").contains("could not store"));
    assertFalse(markers().outputWasLost());
  }

  /** The flag is the last marker's draft, which a slow rename leaves within the copier's reach. */
  @Test
  void aDaemonThatPrintsToAFullDiskDoesNotSpoilTheLastMarker() throws Exception {
    Files.createSymbolicLink(run.resolve("stdout"), Path.of("/dev/full"));
    write(
        "command.sh",
        """
        setsid bash -c 'while [ -e .output ]; do echo late; sleep 0.05; done' &
        for n in {1..600}; do grep -q lost .output && break; sleep 0.1; done
        """);
    runBefore("mv", "sleep 1");

    assertEquals(0, start(1, 1).waitFor());

    assertEquals("SUCCEEDED NONE", lastExit());
    assertTrue(markers().done().orElseThrow().outputLost());
  }

  @Test
  void reportsALossWhoseCopierCannotReadTheFlag() throws Exception {
    Files.createSymbolicLink(run.resolve("stdout"), Path.of("/dev/full"));
    write("command.sh", "echo ran");

    start(1, 1, "read() { [[ ${FUNCNAME[*]} != *berth_copy* ]] && builtin read \"$@\"; }")
        .waitFor();

    assertTrue(markers().done().orElseThrow().outputLost());
  }

  /** A log is measured with wc only if it has something in it, which decides when this purge is. */
  @ParameterizedTest
  @ValueSource(strings = {"", "an earlier attempt's line\n"})
  void recordsAnAttemptWhoseLogIsPurgedAsItStartsOrEnds(String earlier) throws Exception {
    write("stdout", earlier);
    write("command.sh", "echo ran");
    runBefore("wc", "rm -f stderr");

    assertEquals(0, start(1, 1).waitFor());

    assertEquals("SUCCEEDED NONE", lastExit());
    assertTrue(markers().lastExit().orElseThrow().outputLost());
  }

  @ParameterizedTest
  @ValueSource(strings = {"stdin", "secrets"})
  void namesAnInputThatIsPurgedAsTheJobStarts(String input) throws Exception {
    purgeAtTheStart(input);

    assertEquals(1, start(1, 1).waitFor());

    assertEquals("", read("stdout"));
    assertTrue(markers().note().orElseThrow().contains(input + " has been removed"));
  }

  @Test
  void reportsLostOutputIfTheDiskHasNoRoomToNameAPurgedInput() throws Exception {
    purgeAtTheStart("secrets");
    for (String file : List.of("stderr", ".reason-1")) {
      Files.createSymbolicLink(run.resolve(file), Path.of("/dev/full"));
    }

    assertEquals(1, start(1, 1).waitFor());

    assertEquals("", read("stdout"));
    assertEquals("FAILED NONE", lastExit());
    assertTrue(markers().note().isEmpty());
    assertTrue(markers().outputWasLost());
  }

  @ParameterizedTest
  @ValueSource(strings = {"whole", "lost"})
  void remembersWhetherAnAttemptThatWasKilledHadLostOutput(String flag) throws Exception {
    write("command.sh", "echo ran");
    write("attempt-1", "1000 1 0 0 gpu01\n");
    write(".output", flag + "\n");

    assertEquals(0, start(1, 3).waitFor());

    assertEquals("SUCCEEDED NONE", lastExit());
    assertEquals(flag.equals("lost"), markers().outputWasLost());
  }

  @Test
  void remembersLostOutputIfNoAttemptIsLeft() throws Exception {
    write("attempt-1", "1000 1 0 0 gpu01\n");
    write(".output", "lost\n\n");

    assertEquals(1, start(1, 1).waitFor());

    assertTrue(markers().done().isPresent() && markers().outputWasLost());
  }

  @RepeatedTest(10)
  void keepsTheExitCodeOfAJobThatEndsAsItsTimeIsChecked() throws Exception {
    write("command.sh", "sleep 0.1; kill -ALRM $PPID; exit 7");
    // The check stays due, however slowly the command starts.
    String clock = "berth_limit=60; berth_clock() { berth_check_at=60; false; }";

    assertEquals(7, startOnOneCpu(clock).waitFor());
  }

  @RepeatedTest(10)
  void endsAJobThatExitsJustAsAStrayAlarmComes() throws Exception {
    write("command.sh", "echo its own >$BERTH_REASON_FILE; sleep 0.1; kill -ALRM $PPID; exit 7");

    int code = startOnOneCpu("").waitFor();

    assertEquals("FAILED NONE", lastExit());
    String note = markers().note().orElseThrow();
    assertTrue(note.startsWith("its own"), note);
    assertEquals(note.contains("exit code is unknown") ? 125 : 7, code);
  }

  @Test
  void aTimerThatFiresAfterTheExitDoesNotUndoAFinish() throws Exception {
    // The child outlasts the five seconds of grace, and the command has ended long before.
    write("command.sh", "trap 'exit 0' USR2; (trap '' USR2; sleep 20) & " + WAITS);
    Process wrapper = start(1, 3);
    await().atMost(Duration.ofMinutes(1)).until(() -> run.resolve("stdout").toFile().length() > 0);

    new ProcessBuilder("bash", "-c", "kill -USR2 " + wrapper.pid()).start().waitFor();

    assertEquals(0, wrapper.waitFor());
    assertEquals("SUCCEEDED WARNED", lastExit());
  }

  @ParameterizedTest
  @CsvSource({"USR2, 3, WARNED", "TERM, 3, TERMINATED", "TERM, 1, TERMINATED"})
  void stopsACommandThatIsSignalledAsItIsForked(String signal, int attempts, String cause)
      throws Exception {
    write("command.sh", "sleep 30 && echo finished");

    start(1, attempts, signalAtTheFork("berth_pid", signal)).waitFor();

    assertStoppedWithoutOutput(cause);
  }

  @ParameterizedTest
  @CsvSource({"USR2, 3, WARNED", "TERM, 3, TERMINATED", "TERM, 1, TERMINATED"})
  void doesNotStartACommandThatIsSignalledAsItsStreamsAreOpened(
      String signal, int attempts, String cause) throws Exception {
    write("warn.sh", Scripts.load("wrapper/warn.sh").text());
    write("command.sh", "echo ran; sleep 30");

    start(1, attempts, signalAtTheFork("berth_copiers", signal)).waitFor();

    assertStoppedWithoutOutput(cause);
  }

  private void assertStoppedWithoutOutput(String cause) throws Exception {
    assertEquals("STOPPED " + cause, lastExit());
    assertEquals("", read("stdout"));
    assertFalse(markers().lastExit().orElseThrow().leftOpen());
  }

  /** Signals the wrapper just before it stores a new child's pid in the variable. */
  private static String signalAtTheFork(String variable, String signal) {
    return """
        set -T
        trap '[[ $BASH_COMMAND != %s=*\\$!* ]] || kill -%s $$' DEBUG
        """
        .formatted(variable, signal);
  }

  /** The wrapper's first "mv" is that of its start marker. */
  private void purgeAtTheStart(String input) throws IOException {
    write(input, "");
    write("command.sh", Scripts.code("rundir/inputs.sh") + "berth_require " + input + "\necho ran");
    runBefore("mv", "rm -f " + input);
  }

  /** Makes the wrapper run the script each time that it starts the program. */
  private void runBefore(String program, String script) throws IOException {
    write(program, "#!/bin/bash\n%s\nPATH=${PATH#*:} exec %s \"$@\"\n".formatted(script, program));
    assertTrue(run.resolve(program).toFile().setExecutable(true));
  }

  private Process start(int schedulerId, int attempts) throws IOException {
    return start(schedulerId, attempts, "");
  }

  private Process start(int schedulerId, int attempts, String setup) throws IOException {
    return startAfter(
        """
        berth_scheduler_id=%s berth_attempts=%s berth_signal=USR2
        PATH=$PWD:$PATH
        berth_requeue() { echo "$1" >>requeued; }
        """
                .formatted(schedulerId, attempts)
            + setup);
  }

  /** The wrapper then wakes only after its command has both signalled it and exited. */
  private Process startOnOneCpu(String setup) throws IOException {
    return startAfter(
        """
        berth_scheduler_id=1 berth_attempts=1 berth_stop_after=30
        read -r cpus < <(sed -n 's/^Cpus_allowed_list://p' /proc/self/status)
        taskset -pc "${cpus%%[,-]*}" $$; chrt -b -p 0 $$
        """
            + setup);
  }

  private Process startAfter(String setup) throws IOException {
    return new ProcessBuilder(
            "bash", "-c", setup + "\nberth_run=$PWD berth_grace=5\n. ./wrapper.sh")
        .directory(run.toFile())
        .redirectErrorStream(true)
        .redirectOutput(ProcessBuilder.Redirect.DISCARD)
        .start();
  }

  private int terminate(Process wrapper) throws InterruptedException {
    await().atMost(Duration.ofMinutes(1)).until(() -> run.resolve("stdout").toFile().length() > 0);
    wrapper.destroy();
    return wrapper.waitFor();
  }

  private String lastExit() throws IOException {
    Exit exit = markers().lastExit().orElseThrow();
    return exit.outcome() + " " + exit.cause();
  }

  private Markers markers() throws IOException {
    Map<String, String> texts = new HashMap<>();
    try (Stream<Path> files = Files.list(run)) {
      for (Path file :
          files.filter(f -> Files.isRegularFile(f, LinkOption.NOFOLLOW_LINKS)).toList()) {
        texts.put(run.relativize(file).toString(), Files.readString(file));
      }
    }
    return Markers.parse(texts);
  }

  private void write(String name, String text) throws IOException {
    Files.writeString(run.resolve(name), text);
  }

  private String read(String name) throws IOException {
    return Files.readString(run.resolve(name));
  }
}
