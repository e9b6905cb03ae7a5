package dev.berth.jvm.internal.pool;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;

import java.util.Random;
import org.junit.jupiter.api.Test;

class SharedBytesTest {
  @Test
  void anyBytesComeBackWhateverTheirModel() {
    Random random = new Random(1);
    SharedBytes last = SharedBytes.of(new byte[0]);
    for (int i = 0; i < 20_000; i++) {
      byte[] bytes = new byte[random.nextInt(12)];
      for (int at = 0; at < bytes.length; at++) {
        bytes[at] = (byte) (random.nextInt(6) / 5);
      }
      last = last.share(bytes);
      assertArrayEquals(bytes, last.toBytes());
    }
  }
}
