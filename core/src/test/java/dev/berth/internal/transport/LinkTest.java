package dev.berth.internal.transport;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;

import dev.berth.ClusterException;
import dev.berth.internal.util.Threads;
import dev.berth.spi.Reply;
import dev.berth.spi.Script;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class LinkTest {
  private static final int[] AWKWARD =
      "'\"`$\\!*?[]{}()<>|&;#~=% \t\r\n\1\33\177-aé€😀".codePoints().toArray();

  private Link link = link("echo 'Welcome! 1 0 0 0'; printf 'no line end'");

  private static Link link(String setup) {
    return new Link("here", new LocalTransport(), false, setup, Duration.ofSeconds(30));
  }

  @AfterEach
  void close() {
    link.close(new ClusterException("closed"));
  }

  @Test
  void repeatsARequestThatATermSignalEnded(@TempDir Path folder) {
    String diesOnce =
        "[ -e \"$1/died\" ] || { : >\"$1/died\"; kill $(exec sh -c 'echo $PPID'); sleep 5; }; echo lived";

    assertEquals("lived\n", link.run(Script.line(diesOnce).with(folder.toString())).stdout());
  }

  @Test
  void anyArgumentArrivesByteForByte() {
    Random random = new Random(1);
    for (int round = 0; round < 40; round++) {
      List<String> words = IntStream.range(0, 20).mapToObj(i -> awkward(random)).toList();
      Reply reply = link.run(Script.line("printf '%s\\0' \"$@\"").with(words));
      assertEquals(String.join("\0", words) + "\0", reply.stdout());
      assertEquals(words.get(0), link.run(Script.line("printf %s \"$1\"").with(words)).stdout());
    }
  }

  private static String awkward(Random random) {
    int[] points =
        random.ints(random.nextInt(12), 0, AWKWARD.length).map(i -> AWKWARD[i]).toArray();
    return new String(points, 0, points.length);
  }

  @ParameterizedTest
  @ValueSource(strings = {"", "berth_exact=no"})
  void carriesBinaryInputAndOutputWithOrWithoutGnuHead(String setup) {
    link = link(setup);
    Random random = new Random(2);
    for (int size : new int[] {0, 1, 249, 250, 699, 700, 701, 70_000, 1_000_000}) {
      byte[] bytes = new byte[size];
      random.nextBytes(bytes);
      Reply reply = link.run(Script.line("cat; echo oops >&2; exit 3").input(bytes));
      assertArrayEquals(bytes, reply.bytes());
      assertEquals("oops\n", reply.stderr());
      assertEquals(3, reply.exitCode());
    }
  }

  @Test
  void aSlowCallDoesNotBlockTheOthers(@TempDir Path dir) throws Exception {
    String gate = dir.resolve("gate").toString();
    var slow =
        Threads.supply(
            () -> link.run(Script.line("until [ -e \"$1\" ]; do sleep 0.05; done").with(gate)));
    var quick =
        IntStream.range(0, 32)
            .mapToObj(i -> Threads.supply(() -> link.run(Script.line("echo " + i)).stdout()))
            .toList();
    for (int i = 0; i < quick.size(); i++) {
      assertEquals(i + "\n", quick.get(i).get());
    }
    assertFalse(slow.isDone());
    Files.createFile(Path.of(gate));
    assertEquals(0, slow.get().exitCode());
  }

  @Test
  void repeatsARequestWhenTheSessionDiesButNotOneSentOnce(@TempDir Path dir) {
    Script diesOnce = Script.line("mkdir \"$1\" 2>/dev/null && kill $$ && sleep 1; echo back");
    assertEquals("back\n", link.run(diesOnce.with(dir + "/a")).stdout());
    assertThrows(LinkCutException.class, () -> link.runOnce(diesOnce.with(dir + "/b")));
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void streamsBothWaysToEndOfFile(boolean relayed) throws Exception {
    byte[] bytes = new byte[1_500_000];
    new Random(3).nextBytes(bytes);
    Script script = Script.line("cat; printf %s \"$1\"; echo grumble >&2").with("it's over");
    try (Channel channel = relayed ? link.openRelay(script) : link.openStream(script)) {
      var writing =
          Threads.supply(
              () -> {
                try (OutputStream out = channel.output()) {
                  out.write(bytes);
                }
                return true;
              });
      assertArrayEquals(bytes, channel.input().readNBytes(bytes.length));
      assertEquals("it's over", new String(channel.input().readAllBytes(), UTF_8));
      writing.get();
      assertEquals("grumble", channel.errorTail());
    }
  }
}
