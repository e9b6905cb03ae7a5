package dev.berth;

import static dev.berth.Berth.gpu;
import static dev.berth.Refusals.assertBadArgument;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.berth.internal.text.Quantities;
import dev.berth.spi.Units;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class ResourcesTest {
  @ParameterizedTest
  @CsvSource({
    "8G, 8589934592",
    "8 gb, 8589934592",
    "' 8GiB ', 8589934592",
    "100GB, 107374182400",
    "1.5g, 1610612736",
    "500M, 524288000",
    "2T, 2199023255552",
    "123B, 123"
  })
  void readsMemory(String text, long bytes) {
    assertEquals(bytes, gpu(1).memory(text).memoryBytes().orElseThrow());
  }

  @ParameterizedTest
  @ValueSource(strings = {"8", "lots", "", "-1G", "0G", "1,5G", "8GG", "99999999999P"})
  void refusesUnclearMemory(String text) {
    assertBadArgument(() -> gpu(1).memory(text), '"' + text + '"');
  }

  @ParameterizedTest
  @CsvSource({
    "1:00:00, PT1H",
    "72:00:00, PT72H",
    "2-00:00:00, P2D",
    "2-12, P2DT12H",
    "0-03:30, PT3H30M",
    "90m, PT90M",
    "1h30m, PT90M",
    "1.5 Hours, PT90M",
    "1d 2h, PT26H",
    "45 sec, PT45S"
  })
  void readsTimes(String text, Duration time) {
    assertEquals(time, gpu(1).time(text).time().orElseThrow());
  }

  @ParameterizedTest
  @ValueSource(strings = {"90", "", "soon", "-1h", "1h30", "30m1h", "1:75:00", "0s", "999999d"})
  void refusesUnclearTimes(String text) {
    assertBadArgument(() -> gpu(1).time(text), text);
  }

  @Test
  void offersBothReadingsOfAnAmbiguousTime() {
    assertBadArgument(() -> gpu(1).time("1:30"), "1h30m", "1m30s");
  }

  @Test
  void readsBackEveryWayOfWritingATime() {
    Random random = new Random(1);
    for (int i = 0; i < 500; i++) {
      Duration time = Duration.ofSeconds(1 + random.nextInt(1 << (1 + random.nextInt(25))));
      String slurm =
          String.format(
              Locale.ROOT,
              "%d-%02d:%02d:%02d",
              time.toDays(),
              time.toHoursPart(),
              time.toMinutesPart(),
              time.toSecondsPart());
      for (String text : List.of(slurm, Units.format(time), Quantities.text(time))) {
        assertEquals(time, gpu(1).time(text).time().orElseThrow(), text);
      }
    }
  }

  @Test
  void anyTextIsEitherAPositiveAmountOrABadArgument() {
    Random random = new Random(2);
    String letters = "0019:-. hmsdGb%";
    for (int i = 0; i < 3_000; i++) {
      StringBuilder text = new StringBuilder();
      random
          .ints(random.nextInt(8), 0, letters.length())
          .forEach(n -> text.append(letters.charAt(n)));
      try {
        assertTrue(
            i % 2 == 0
                ? gpu(1).time(text.toString()).time().orElseThrow().toSeconds() > 0
                : gpu(1).memory(text.toString()).memoryBytes().orElseThrow() > 0);
      } catch (IllegalArgumentException refused) {
        assertEquals(IllegalArgumentException.class, refused.getClass(), text.toString());
      }
    }
  }

  @Test
  void refusesBadCountsAndTextThatWouldBreakALine() {
    assertBadArgument(() -> gpu(-1), "GPUs", "-1");
    assertBadArgument(() -> gpu(1).cpus(0), "CPUs");
    assertBadArgument(() -> gpu(1).nodes(0), "nodes");
    assertBadArgument(() -> gpu(1, " "), "model");
    assertBadArgument(() -> gpu(1).partition("a\n#SBATCH --exclusive"), "line break");
    assertBadArgument(() -> gpu(1).option("slurm", "comment", "a\rb"), "line break");
    assertBadArgument(() -> gpu(1).time(Duration.ofHours(-1)), "-1h");
  }

  @Test
  void isAnImmutableValue() {
    Resources base = gpu(1, "a100").option("slurm", "comment", "one");
    Resources more = base.memory("1024M").time("90m").option("slurm", "comment", "two");

    assertEquals(Map.of("comment", "one"), base.options("slurm"));
    assertNotEquals(base, more);
    assertEquals(more, more.memory("1G").time("1:30:00").nodes(1));
    assertEquals(more.hashCode(), more.memory("1G").hashCode());
    assertThrows(UnsupportedOperationException.class, () -> base.options("slurm").clear());
    assertEquals(
        "Resources[gpus=1, model=a100, memory=1G, time=1h30m, slurm={comment=two}]",
        more.toString());
  }

  @Test
  void showsSizesAndTimesExactly() {
    assertThat(Resources.none().memory("1500M").time("1500ms"))
        .hasToString("Resources[memory=1500M, time=1.5s]");
    assertThat(Resources.none().memory("1025B")).hasToString("Resources[memory=1025B]");
    assertThat(Resources.none().memory("1024P")).hasToString("Resources[memory=1024P]");
    assertBadArgument(() -> gpu(1).time(Duration.ofNanos(500_000)), "not 0.0005s.");
  }

  @Test
  void keepsTheModelUntilNoGpuIsAskedFor() {
    assertEquals(Optional.of("a100"), gpu(1, "a100").gpus(2).gpuModel());
    assertEquals(Resources.none(), gpu(1, "a100").gpus(0));
  }
}
