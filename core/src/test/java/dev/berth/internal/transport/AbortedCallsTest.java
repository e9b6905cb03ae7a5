package dev.berth.internal.transport;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.berth.internal.transport.ssh.config.LocalProcess;
import dev.berth.internal.util.AbortedException;
import dev.berth.internal.util.Threads;
import dev.berth.spi.Script;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiConsumer;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** A closed link and an interrupt end every call with one type of error, and never as an outage. */
class AbortedCallsTest {
  private static final Duration LONG = Duration.ofMinutes(2);

  @SuppressWarnings("ImmutableEnumChecker") // The method references hold no state.
  enum Call {
    RUN(Link::run),
    RUN_ONCE(Link::runOnce),
    OPEN_STREAM(Link::openStream),
    OPEN_RELAY(Link::openRelay);

    final BiConsumer<Link, Script> action;

    Call(BiConsumer<Link, Script> action) {
      this.action = action;
    }
  }

  private final AbortedException why = new AbortedException("The cluster is closed.");
  private final FaultyTransport transport = new FaultyTransport();
  private Link link = new Link("here", transport, false, "", LONG);
  @TempDir Path folder;

  @AfterEach
  void close() {
    link.close(why);
  }

  @Test
  void everyLaterCallThrowsTheReason() {
    link.connect();
    link.close(why);

    for (Call call : Call.values()) {
      assertThatThrownBy(() -> call.action.accept(link, Script.line(":"))).isSameAs(why);
    }
    assertThatThrownBy(link::connect).isSameAs(why);
    assertThatThrownBy(link::freeProcesses).isSameAs(why);
    assertThatThrownBy(link::promptIfNeeded).isSameAs(why);
  }

  @ParameterizedTest
  @EnumSource(names = {"RUN", "RUN_ONCE", "OPEN_RELAY"})
  void aCallThatAwaitsItsReplyThrowsTheReason(Call call) {
    // A relay's first request runs mkfifo, so this holds that request up too.
    String hang = "hang() { : >'%1$s/started'; while [ -d '%1$s' ]; do sleep 0.05; done; }\n";
    String setup =
        hang.formatted(folder) + "mkfifo() { (($# == 1)) || hang; command mkfifo \"$@\"; }";
    link = new Link("here", transport, false, setup, LONG);
    CompletableFuture<Void> result =
        Threads.run(() -> call.action.accept(link, Script.line("hang")));
    await().atMost(LONG).until(() -> Files.exists(folder.resolve("started")));

    link.close(why);

    assertThatThrownBy(result::join).cause().isSameAs(why);
  }

  @ParameterizedTest
  @EnumSource
  void aCallThatWaitsOutAnOutageThrowsTheReason(Call call) {
    transport.setDown(true);
    CompletableFuture<Void> result = Threads.run(() -> call.action.accept(link, Script.line(":")));
    await().atMost(LONG).until(() -> transport.tries() > 0);

    link.close(why);

    assertThatThrownBy(result::join).cause().isSameAs(why);
  }

  @ParameterizedTest
  @EnumSource
  void anInterruptAbortsTheWaitForALogin(Call call) {
    transport.setDown(true);
    Thread.currentThread().interrupt();

    assertThatThrownBy(() -> call.action.accept(link, Script.line(":")))
        .isInstanceOf(AbortedException.class);
    assertThat(Thread.interrupted()).isTrue();
  }

  @Test
  void anInterruptAbortsTheWaitForAReply() {
    link.connect();
    Script endless =
        Script.line("while [ -d \"$1\" ]; do sleep 0.05; done").with(folder.toString());
    Thread.currentThread().interrupt();

    assertThatThrownBy(() -> link.run(endless)).isInstanceOf(AbortedException.class);
    assertThat(Thread.interrupted()).isTrue();
  }

  @Test
  void anInterruptAbortsTheWaitForALocalProgram() {
    Thread.currentThread().interrupt();

    assertThatThrownBy(() -> LocalProcess.run(List.of("sleep", "100"), 100))
        .isInstanceOf(AbortedException.class);
    assertThat(Thread.interrupted()).isTrue();
  }
}
