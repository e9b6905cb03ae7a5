package dev.berth.slurm.internal;

import static dev.berth.slurm.internal.CannedShell.ref;
import static dev.berth.slurm.internal.CannedShell.saying;
import static org.junit.jupiter.api.Assertions.assertEquals;

import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class LoggedEndingsTest {
  private static final String STOPPED =
      "slurmstepd: error: *** JOB 42 ON gpu01 CANCELLED AT 2026-01-01T12:00:00";

  @Test
  void readsWhySlurmStoppedAJob() {
    assertEquals("CANCELLED", ending(STOPPED + " ***"));
    assertEquals("CANCELLED", ending(STOPPED + " DUE to SIGNAL Terminated ***"));
    assertEquals("TIMED_OUT", ending(STOPPED + " DUE TO TIME LIMIT ***", "Terminated"));
    assertEquals("PREEMPTED", ending(STOPPED + " DUE TO PREEMPTION ***"));
    assertEquals(
        "NODE_FAILED", ending(STOPPED + " DUE TO NODE FAILURE, SEE SLURMCTLD LOG FOR DETAILS ***"));
    assertEquals(
        "OUT_OF_MEMORY",
        ending("slurmstepd: error: Detected 1 oom_kill event in StepId=42.batch."));
    assertEquals(
        "OUT_OF_MEMORY",
        ending("slurmstepd: error: Detected 2 oom-kill event(s) in StepId=42.batch."));
  }

  @Test
  void passesOverEarlierAttemptsAndTwins() {
    assertEquals("", ending(STOPPED + " DUE TO PREEMPTION ***", "Berth: start 2 on gpu02"));
    assertEquals("", ending(STOPPED.replace("42", "43") + " ***"));
    assertEquals("", ending());
  }

  @Test
  void readsEachJobOfAnArrayFromItsOwnLog() {
    CannedShell shell = saying("@@ logs\n\n1|" + STOPPED + " DUE TO TIME LIMIT ***\n");

    assertEquals(
        List.of("40_7"),
        LoggedEndings.read(shell, List.of(ref("a", 0, ""), ref("b", 0, "39"), ref("c", 7, "40_7")))
            .stream()
            .map(status -> status.schedulerId())
            .toList());
    assertEquals(List.of(List.of("/run/scheduler.log", "/run/scheduler-7.log")), shell.requests());
  }

  private static String ending(String... lines) {
    String log = Stream.of(lines).map(line -> "0|" + line + "\n").collect(Collectors.joining());
    return LoggedEndings.read(saying("@@ logs\n" + log), List.of(ref("mine", 0, "42"))).stream()
        .map(status -> status.state().name())
        .collect(Collectors.joining());
  }
}
