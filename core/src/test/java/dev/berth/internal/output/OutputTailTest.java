package dev.berth.internal.output;

import static org.assertj.core.api.Assertions.assertThat;

import dev.berth.internal.output.FileChunk.Range;
import java.util.Arrays;
import java.util.Random;
import org.junit.jupiter.api.Test;

class OutputTailTest {
  private static final int MIB = 1 << 20;
  private static final Range FIRST = new Range(0, 1000);

  @Test
  void keepsTheLastEightMebibytesOfALogOfAnySize() {
    for (int size : new int[] {0, 1000, 1001, 2 * MIB + 7, 8 * MIB, 8 * MIB + 1, 9 * MIB}) {
      byte[] log = randomBytes(size);
      LogSource source = source(log);

      OutputTail tail = OutputTail.from(source, source.fetch(FIRST, FIRST, false), false);

      int from = Math.max(0, size - 8 * MIB);
      assertThat(tail.stdout().from()).isEqualTo(from);
      assertThat(tail.stdout().size()).isEqualTo(size);
      assertThat(tail.stdout().bytes()).isEqualTo(Arrays.copyOfRange(log, from, size));
      assertThat(tail.truncated()).isEqualTo(from > 0);
    }
  }

  @Test
  void keepsWhatIsLeftOfALogThatShrinksWhileItIsRead() {
    byte[] log = randomBytes(5000);
    byte[] left = Arrays.copyOf(log, 3000);

    OutputTail tail = OutputTail.from(source(left), source(log).fetch(FIRST, FIRST, false), false);

    assertThat(tail.stdout().size()).isEqualTo(3000);
    assertThat(tail.stdout().bytes()).isEqualTo(left);
  }

  private static LogSource source(byte[] stdout) {
    return new OutputTail(
        new FileChunk(stdout.length, 0, stdout), new FileChunk(0, 0, new byte[0]), false);
  }

  private static byte[] randomBytes(int size) {
    byte[] bytes = new byte[size];
    new Random(size).nextBytes(bytes);
    return bytes;
  }
}
