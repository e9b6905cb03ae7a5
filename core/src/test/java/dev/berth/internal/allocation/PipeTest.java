package dev.berth.internal.allocation;

import static dev.berth.Berth.cpu;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.berth.Allocation;
import dev.berth.ClusterException;
import dev.berth.Command;
import dev.berth.Pipe;
import dev.berth.internal.storage.RemovalFixture;
import dev.berth.internal.util.Threads;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.nio.file.Files;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import org.junit.jupiter.api.Test;

class PipeTest extends RemovalFixture {
  @Test
  void closingWakesBothSidesAndGivesEndOfFile() throws Exception {
    try (Allocation node = cluster.allocate(cpu(1))) {
      String deaf =
          "trap '' TERM; head -c 1 >began; until [ -e go -o ! -e began ]; do sleep 0.1; done; cat >/dev/null; : >ended";
      Pipe pipe = node.pipe(Command.shell(deaf).directory(work.toString()));
      Future<?> reader = Threads.supply(() -> pipe.stdout().read());
      Future<?> writer =
          Threads.supply(
              () -> {
                pipe.stdin().write(new byte[1 << 20]);
                return true;
              });
      await()
          .atMost(Duration.ofMinutes(1))
          .until(() -> work.resolve("began").toFile().length() == 1);

      pipe.close();

      assertFailsWithIoException(reader);
      assertFailsWithIoException(writer);
      Files.createFile(work.resolve("go"));
      await().atMost(Duration.ofMinutes(1)).until(() -> Files.exists(work.resolve("ended")));
    }
  }

  @Test
  void aPipeTellsWhyItEndedAndIsClosedByAnInterruptOrWithTheCluster() throws Exception {
    Allocation node = cluster.allocate(cpu(1));
    Command cat = Command.of("cat");
    for (Command refused :
        List.of(cat.stdin(""), cat.timeout(Duration.ofHours(1)), cat.onEachNode())) {
      assertThrows(IllegalArgumentException.class, () -> node.pipe(refused));
    }
    try (Pipe failed = node.pipe(cat.directory(work + "/absent"))) {
      assertEquals("", new String(failed.stdout().readAllBytes(), UTF_8));
      await()
          .atMost(Duration.ofMinutes(1))
          .until(() -> failed.stderrTail().contains("Create that folder"));
    }

    Pipe interrupted = node.pipe(cat);
    Thread.currentThread().interrupt();
    assertThrows(InterruptedIOException.class, () -> interrupted.stdout().read());
    assertTrue(Thread.interrupted());
    assertThrows(IOException.class, () -> interrupted.stdout().read());

    Pipe open = node.pipe(cat);
    Future<?> reader = Threads.supply(() -> open.stdout().read());
    cluster.close();
    assertFailsWithIoException(reader);
    assertThrows(ClusterException.class, () -> node.pipe(cat));
  }

  private static void assertFailsWithIoException(Future<?> call) {
    await().atMost(Duration.ofMinutes(1)).until(call::isDone);
    assertInstanceOf(
        IOException.class, assertThrows(ExecutionException.class, call::get).getCause());
  }
}
