package dev.berth.internal.output;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.berth.internal.util.RandomText;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.function.IntSupplier;
import org.junit.jupiter.api.Test;

class LineSplitterTest {
  @Test
  void endsALineAtEachKindOfLineEnd() {
    assertEquals(List.of("a", "", "b", "", "c"), lines("a\n\nb\r\n\r\nc"));
    assertEquals(List.of("10%", "50%", "100%", "done"), lines("\r10%\r50%\r100%\r\r\ndone\n"));
    assertEquals(List.of(), lines(""));
  }

  @Test
  void passesOnABarWithoutWaitingForWhatFollows() {
    List<String> lines = new ArrayList<>();

    new LineSplitter(lines::add).accept("10%\r50".getBytes(UTF_8));

    assertEquals(List.of("10%"), lines);
  }

  @Test
  void givesTheSameLinesHoweverTheBytesAreCut() {
    Random random = new Random(1);
    for (int round = 0; round < 2000; round++) {
      String text = RandomText.of(random, 60);

      List<String> lines = lines(text, () -> random.nextInt(4));

      assertEquals(lines(text), lines);
      assertEquals(text.replaceAll("[\r\n]", ""), String.join("", lines));
      String plain = text.replace("\r", "");
      assertEquals(plain.lines().toList(), lines(plain));
    }
  }

  @Test
  void cutsAnEndlessLineBetweenCharacters() {
    String text = "日".repeat(800_000);

    List<String> parts = lines(text, () -> 65_537);

    assertEquals(3, parts.size());
    assertTrue(text.equals(String.join("", parts)));
  }

  private static List<String> lines(String text) {
    return lines(text, () -> 1 << 20);
  }

  private static List<String> lines(String text, IntSupplier pieceSize) {
    byte[] bytes = text.getBytes(UTF_8);
    List<String> lines = new ArrayList<>();
    LineSplitter splitter = new LineSplitter(lines::add);
    for (int from = 0; from < bytes.length; ) {
      int to = Math.min(bytes.length, from + pieceSize.getAsInt());
      splitter.accept(Arrays.copyOfRange(bytes, from, to));
      from = to;
    }
    splitter.finish();
    return lines;
  }
}
