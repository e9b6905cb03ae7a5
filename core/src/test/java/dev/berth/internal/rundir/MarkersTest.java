package dev.berth.internal.rundir;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.berth.JobState;
import dev.berth.internal.rundir.Markers.Cause;
import dev.berth.internal.rundir.Markers.Ending;
import dev.berth.internal.rundir.Markers.Exit;
import dev.berth.internal.rundir.Markers.Outcome;
import dev.berth.internal.util.RandomText;
import java.time.Duration;
import java.time.Instant;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Random;
import org.junit.jupiter.api.Test;

class MarkersTest {
  private static final String TIMES = "0m0,010s 0m0,020s\n1m2.500s 0m0.470s\n";
  private static final Map<String, String> FILES =
      Map.of(
          "attempt-1", "1000 42;alpha 0 0 gpu01\n" + TIMES,
          "attempt-1.exit", "STOPPED 1100 140 limit 10 3\n" + TIMES,
          "attempt-2", "1200 42;alpha 10 3 gpu02.example.org\n" + TIMES,
          "attempt-2.exit", "STOPPED 1290 - terminated\n" + TIMES,
          "done", "SUCCEEDED 1300 0 terminated 25 3\n" + TIMES,
          "cancelled", "by ada, through Berth\n",
          "result", "SUCCEEDED 1300 0 TIMED_OUT,SUCCEEDED\n\n");

  @Test
  void readsEachAttemptAndTakesTheLastExitFromDone() {
    Markers markers = Markers.parse(FILES);

    assertEquals(Cause.LIMIT, markers.attempts().get(0).exit().orElseThrow().cause());
    Exit exit =
        new Exit(
            Outcome.SUCCEEDED,
            Instant.ofEpochSecond(1300),
            OptionalInt.of(0),
            Cause.TERMINATED,
            25,
            3,
            Duration.ofSeconds(63),
            false,
            false,
            false);
    assertEquals(
        new Markers.Start(
            Instant.ofEpochSecond(1200), "42;alpha", 10, 3, "gpu02.example.org", Optional.of(exit)),
        markers.lastAttempt().orElseThrow());
    FILES.keySet().forEach(name -> assertTrue(markers.has(name), name));
    assertFalse(markers.has("attempt-3"));
  }

  @Test
  void takesAMarkerWithHalfALineForAbsent() {
    FILES.forEach(
        (name, text) -> {
          Map<String, String> without = new HashMap<>(FILES);
          without.put(name, "");
          for (int length = 0; length <= text.indexOf('\n'); length++) {
            Map<String, String> cut = new HashMap<>(FILES);
            cut.put(name, text.substring(0, length));
            assertEquals(Markers.parse(without), Markers.parse(cut), name + " cut at " + length);
          }
        });
  }

  @Test
  void waitsForTheStartOfACommandThatHasExited() {
    assertEquals(Markers.NONE, Markers.parse(Map.of("done", "SUCCEEDED 1300 0 none 0 0\n")));
    assertTrue(Markers.parse(Map.of("done", "STOPPED 1300 - cancelled\n")).has("done"));
  }

  @Test
  void readsBackAnyEnding() {
    Random random = new Random(1);
    List<JobState> finals = Arrays.stream(JobState.values()).filter(JobState::isFinal).toList();
    for (int round = 0; round < 1000; round++) {
      Ending ending =
          new Ending(
              finals.get(random.nextInt(finals.size())),
              random.nextBoolean() ? OptionalInt.of(random.nextInt(256)) : OptionalInt.empty(),
              Instant.ofEpochSecond(random.nextInt(Integer.MAX_VALUE)),
              random.ints(random.nextInt(4), 0, finals.size()).mapToObj(finals::get).toList(),
              RandomText.of(random, 20));

      assertEquals(
          Optional.of(ending), Markers.parse(Map.of("result", ending.text() + "\n")).result());
    }
  }

  @Test
  void neverTakesDamageForAResultThatIsNotFinal() {
    assertEquals(Markers.NONE, Markers.parse(Map.of("result", "RUNNING 1 - \n\n")));
    Random random = new Random(2);
    for (int round = 0; round < 3000; round++) {
      Map<String, String> damaged = new HashMap<>(FILES);
      damaged.replaceAll(
          (name, text) -> {
            int at = random.nextInt(text.length());
            String noise =
                random.nextBoolean() ? "9".repeat(random.nextInt(30)) : RandomText.of(random, 2);
            return random.nextBoolean()
                ? text
                : text.substring(0, at) + noise + text.substring(at + 1);
          });

      assertTrue(Markers.parse(damaged).result().stream().allMatch(end -> end.state().isFinal()));
    }
  }
}
