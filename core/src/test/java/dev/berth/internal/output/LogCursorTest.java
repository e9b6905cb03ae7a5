package dev.berth.internal.output;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.berth.ClusterException;
import dev.berth.internal.output.FileChunk.Range;
import dev.berth.internal.output.LogSource.Fetch;
import java.io.ByteArrayOutputStream;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;

class LogCursorTest {
  private static final Range PIECE = new Range(0, 10);

  @Test
  void givesEachByteOnceWhileLogsGrowAndRequestsFail() {
    for (int seed = 0; seed < 200; seed++) {
      Random random = new Random(seed);
      byte[] out = bytes(random, random.nextInt(300));
      byte[] err = bytes(random, random.nextInt(300));
      AtomicInteger written = new AtomicInteger();
      LogSource source =
          (stdout, stderr, wait) -> {
            if (random.nextInt(8) == 0) {
              throw new ClusterException("cut");
            }
            int size = written.addAndGet(random.nextInt(40));
            return new Fetch(chunk(out, size, stdout), chunk(err, size, stderr), size >= 300);
          };
      ByteArrayOutputStream readOut = new ByteArrayOutputStream();
      ByteArrayOutputStream readErr = new ByteArrayOutputStream();

      for (LogCursor cursor = new LogCursor(source, PIECE, PIECE); !cursor.isAtEnd(); ) {
        try {
          Fetch fetch = cursor.next();
          readOut.writeBytes(fetch.stdout().bytes());
          readErr.writeBytes(fetch.stderr().bytes());
        } catch (ClusterException e) {
          assertThat(e).hasMessage("cut");
        }
      }

      assertThat(readOut.toByteArray()).as("seed " + seed).isEqualTo(out);
      assertThat(readErr.toByteArray()).as("seed " + seed).isEqualTo(err);
    }
  }

  @Test
  void asksForThreePiecesAheadAndForNoneTwice() {
    byte[] out = new byte[95];
    List<Long> offsets = new CopyOnWriteArrayList<>();
    LogSource source =
        (stdout, stderr, wait) -> {
          offsets.add(stdout.from());
          return new Fetch(chunk(out, 95, stdout), chunk(out, 95, stderr), true);
        };
    LogCursor cursor = new LogCursor(source, PIECE, Range.NOTHING);

    cursor.next();
    await()
        .atMost(Duration.ofMinutes(1))
        .untilAsserted(() -> assertThat(offsets).containsExactlyInAnyOrder(0L, 10L, 20L, 30L));
    while (!cursor.isAtEnd()) {
      assertThat(cursor.next().stderr().bytes()).isEmpty();
    }

    assertThat(offsets).hasSize(10).doesNotHaveDuplicates();
  }

  @Test
  void leavesALogThatHasShrunkToTheSource() {
    byte[] out = new byte[95];
    AtomicInteger requests = new AtomicInteger();
    LogSource source =
        (stdout, stderr, wait) -> {
          int size = requests.getAndIncrement() == 0 ? 95 : 5;
          Range rewound = wait && size < stdout.from() ? PIECE : stdout;
          return new Fetch(chunk(out, size, rewound), chunk(out, 0, stderr), size == 5);
        };
    LogCursor cursor = new LogCursor(source, PIECE, Range.NOTHING);
    cursor.next();

    FileChunk again = cursor.next().stdout();

    assertThat(again.from()).isZero();
    assertThat(again.bytes()).hasSize(5);
    assertThat(cursor.isAtEnd()).isTrue();
  }

  private static FileChunk chunk(byte[] log, int written, Range range) {
    int size = Math.min(written, log.length);
    int from = (int) Math.min(size, range.from());
    byte[] part = Arrays.copyOfRange(log, from, Math.min(size, from + range.limit()));
    return new FileChunk(size, range.from(), part);
  }

  private static byte[] bytes(Random random, int count) {
    byte[] bytes = new byte[count];
    random.nextBytes(bytes);
    return bytes;
  }
}
