package dev.berth.internal.metrics;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.berth.internal.util.RandomText;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import org.junit.jupiter.api.Test;

class MetricsParserTest {
  /** Parses the file of a job that has ended. An apostrophe stands for a quote. */
  static Reported parse(String text) {
    return parse(text.replace('\'', '"').getBytes(UTF_8), true);
  }

  private static Reported parse(byte[] bytes, boolean hasEnded) {
    MetricsParser parser = new MetricsParser(() -> {});
    parser.accept(bytes);
    return parser.finish(hasEnded);
  }

  private static Map<Long, Double> series(Reported reported, String name) {
    return requireNonNull(reported.series().get(name)).toMap();
  }

  @Test
  void readsNanAndInfinityAsPythonAndJacksonWriteThem() {
    Reported read =
        parse("{'x': NaN}\n{'x': Infinity}\n{'x': -Infinity}\n{'x':'NaN'}\n{'x':1e-05}");

    assertEquals("{0=NaN, 1=Infinity, 2=-Infinity, 3=NaN, 4=1.0E-5}", series(read, "x").toString());
    assertEquals(0, read.badLineCount());
  }

  @Test
  void readsNanAndInfinityAsPrintfWritesThem() {
    Reported read =
        parse("{'x':0.01}\n{'x':nan}\n{'x': -nan}\n{'x':inf}\n{'x':-inf}\n{'x':+Inf}\n{'x':NAN}");

    assertEquals(
        "[0.01, NaN, NaN, Infinity, -Infinity, Infinity, NaN]",
        series(read, "x").values().toString());
    assertEquals(0, read.badLineCount());
  }

  @Test
  void textBesideABareNanStaysAsItIsAlsoAfterACut() {
    Random random = new Random(4);
    for (int round = 0; round < 500; round++) {
      String text = RandomText.of(random, 6) + ": nan, -inf}" + RandomText.of(random, 6);
      String quoted = JsonNodeFactory.instance.textNode(text).toString();
      String cut = round % 2 == 0 ? "" : "{\"cut";
      String line = cut + "{\"inf\": " + quoted + ", \"nan\": nan}\n";

      Reported read = parse(line.getBytes(UTF_8), true);

      assertEquals(Optional.of(text), read.last("inf"), line);
      assertEquals(Optional.of(Double.NaN), read.last("nan"), line);
    }
  }

  @Test
  void aResumedAttemptReplacesTheStepsAfterItsCheckpoint() {
    Reported read =
        parse(
            """
            {'step': 1, 'loss': 9}
            {'step': 2, 'loss': 8}
            {'step': 3, 'loss': 7}
            {'step': 4, 'loss': 6}
            {'step': 1, 'val': 1}
            {'step': 2.0, 'loss': 5}
            {'loss': 4, 'step': 3}
            """);

    assertEquals(Map.of(1L, 9.0, 2L, 5.0, 3L, 4.0), series(read, "loss"));
    assertEquals(Map.of(1L, 1.0), series(read, "val"));
    assertEquals(Optional.of(4.0), read.last("loss"));
  }

  @Test
  void keepsNestedValuesAndTextAndPassesOverNull() {
    Reported read =
        parse(
            """
            \uFEFF{'val': {'loss': 1}, 'phase': 'warm', 'ok': true, 'all': [1, 2]}\r
            \r
            \uFEFF{'val': {'loss': null}, 'step': null, 'never': null}\r
            """);

    assertEquals(List.of("val.loss", "phase", "ok", "all"), List.copyOf(read.series().keySet()));
    assertEquals(
        List.of(1.0, "warm", "true", "[1,2]"),
        read.series().values().stream().map(Series::last).toList());
    assertEquals(0, read.badLineCount());
  }

  @Test
  void countsAllBadLinesAndNamesTheFirst() {
    Reported read =
        parse(
            "epoch \033[1m {'x': 7}\n{'x': 1}\n[1]\n{'x': nano}\n{'step': 0.5, 'x': 7}\n"
                + ("{'x': 7, 'y': '" + "y".repeat(1 << 20) + "'}\n")
                + ("{'x':".repeat(2000) + 7 + "}".repeat(2000) + "\n")
                + ("{'" + "n".repeat(201) + "': 1, 'x': 2}\n"));

    assertEquals(Map.of(0L, 1.0, 1L, 2.0), series(read, "x"));
    assertEquals(7, read.badLineCount());
    assertEquals(
        List.of(
            "line 1 is no JSON object: epoch ?[1m {\"x\": 7}",
            "line 3 is no JSON object: [1]",
            "line 4 is no JSON object: {\"x\": nano}",
            "line 5 has a step that is no whole number: {\"step\": 0.5, \"x\": 7}"),
        read.badLines().subList(0, 4));
    assertEquals(5, read.badLines().size());
    assertTrue(read.badLines().get(4).startsWith("line 6 is longer than 1 MiB"));
  }

  @Test
  void readsTheLineAfterTheNulBytesOfACrash() {
    Reported read = parse("{'x': 1}\n\0\0\0\0{'x': 2}\n");

    assertEquals(Map.of(0L, 1.0, 1L, 2.0), series(read, "x"));
    assertEquals(1, read.badLineCount());
  }

  @Test
  void aLastLineThatIsCutAnywhereGivesNoValueAndIsBadOnlyOnceTheJobHasEnded() {
    Random random = new Random(1);
    for (int round = 0; round < 20; round++) {
      byte[] line = line(random, 1).getBytes(UTF_8);
      for (int cut = 1; cut < line.length; cut++) {
        Reported running = parse(Arrays.copyOf(line, cut), false);
        assertEquals(Reported.NOTHING, running);
        assertEquals(1, parse(Arrays.copyOf(line, cut), true).badLineCount());
      }
    }
  }

  @Test
  void theNextAttemptsLineIsReadWhereverTheKilledOneWasCut() {
    Random random = new Random(2);
    for (int round = 0; round < 40; round++) {
      byte[] killed = line(random, 1).getBytes(UTF_8);
      String next = line(random, 2);
      for (int cut = 1; cut <= killed.length; cut++) {
        MetricsParser parser = new MetricsParser(() -> {});
        parser.accept(Arrays.copyOf(killed, cut));
        // Pieces may end anywhere, even inside a character.
        for (byte one : (next + "\n").getBytes(UTF_8)) {
          parser.accept(new byte[] {one});
        }
        Reported read = parser.finish(true);

        boolean whole = cut == killed.length;
        assertEquals(
            whole ? Map.of(1L, 1.25, 2L, 2.25) : Map.of(2L, 2.25), series(read, "loss"), next);
        assertEquals(whole ? 0 : 1, read.badLineCount());
      }
    }
  }

  private static String line(Random random, int step) {
    ObjectNode line = JsonNodeFactory.instance.objectNode().put("step", step);
    line.put("note", RandomText.of(random, 8)).putObject("in").put(RandomText.of(random, 5), 1);
    return line.put("loss", step + 0.25).put("end", RandomText.of(random, 8)).toString();
  }
}
