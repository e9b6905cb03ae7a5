package dev.berth.internal.command;

import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.berth.ClusterException;
import dev.berth.internal.util.Threads;
import java.time.Duration;
import java.util.OptionalLong;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;

class ProcessLimiterTest {
  private final AtomicInteger counts = new AtomicInteger();
  private final AtomicInteger notices = new AtomicInteger();
  private volatile OptionalLong free = OptionalLong.empty();
  private final ProcessLimiter limiter =
      new ProcessLimiter(
          () -> {
            counts.incrementAndGet();
            return free;
          },
          notices::incrementAndGet,
          Duration.ZERO);

  @Test
  void commandsOneAfterAnotherCostNoCountAndManyAtOnceCostOne() {
    for (int i = 0; i < 100; i++) {
      limiter.take();
      limiter.giveBack(false);
    }
    assertEquals(0, counts.get());
    for (int i = 0; i < 1000; i++) {
      limiter.take();
    }
    assertEquals(1, counts.get());
    assertEquals(0, notices.get());
  }

  @Test
  void aCommandWaitsUntilAnotherEnds() throws Exception {
    free = OptionalLong.of(70);
    for (int i = 0; i < 5; i++) {
      limiter.take();
    }
    free = OptionalLong.of(20);
    CompletableFuture<Void> sixth = Threads.run(limiter::take);
    await().atMost(Duration.ofMinutes(1)).until(() -> notices.get() == 1);
    assertFalse(sixth.isDone());

    limiter.giveBack(false);

    sixth.get();
  }

  @Test
  void namesTheLimitWhenStartedCommandsUseItUp() {
    for (int i = 0; i < 4; i++) {
      limiter.take();
      limiter.giveBack(true);
    }
    free = OptionalLong.of(3);

    assertTrue(
        assertThrows(ClusterException.class, limiter::take).getMessage().contains("ulimit -u"));
  }
}
