package dev.berth.internal.cluster;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.berth.Profile;
import dev.berth.internal.transport.Host;
import dev.berth.internal.transport.LocalTransport;
import dev.berth.internal.util.AbortedException;
import dev.berth.internal.util.Threads;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Two callers want a host whose login is waiting for the user. */
class SubmitHostsTest {
  private final AbortedException why = new AbortedException("The cluster is closed.");
  private final CompletableFuture<Boolean> answer = new CompletableFuture<>();
  private final AtomicInteger slowLogins = new AtomicInteger();
  private final SubmitHosts hosts = new SubmitHosts(List.of("quick", "slow"), this::logIn);
  private final FutureTask<Optional<Host>> first = new FutureTask<>(() -> hosts.reach("slow"));
  private final FutureTask<Optional<Host>> second = new FutureTask<>(() -> hosts.reach("slow"));
  private Thread secondThread;

  private Host logIn(String name) {
    if (name.equals("slow")) {
      slowLogins.incrementAndGet();
      answer.join();
    }
    return Host.connect(name, Profile.local(), new LocalTransport(), List.of());
  }

  @BeforeEach
  void startBoth() {
    Threads.execute(first);
    await().atMost(Duration.ofMinutes(1)).until(() -> slowLogins.get() == 1);
    secondThread = Threads.start("second", second);
    await()
        .atMost(Duration.ofMinutes(1))
        .until(() -> secondThread.getState() == Thread.State.WAITING);
  }

  @AfterEach
  void close() {
    hosts.close(why);
    answer.complete(true);
  }

  @Test
  void theyShareOneLogin() throws Exception {
    answer.complete(true);

    assertThat(second.get()).containsSame(first.get().orElseThrow());
    assertThat(slowLogins).hasValue(1);
  }

  @Test
  void theSecondCanBeInterrupted() {
    secondThread.interrupt();

    assertThatThrownBy(second::get).cause().isInstanceOf(AbortedException.class);
  }

  @Test
  void closingFreesTheSecondAtOnceAndDropsTheLateLogin() {
    hosts.close(why);
    assertThatThrownBy(second::get).cause().isSameAs(why);

    answer.complete(true);
    assertThatThrownBy(first::get).cause().isSameAs(why);
    assertThat(hosts.reached()).noneMatch(host -> host.link().isUp());
  }
}
