package dev.berth.internal.transport;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.berth.ConnectionException;
import dev.berth.ConnectionException.Kind;
import dev.berth.internal.util.AbortedException;
import dev.berth.internal.util.PromptPermit;
import dev.berth.internal.util.Threads;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;

class PromptPermitTest {
  private final CompletableFuture<Boolean> gate = new CompletableFuture<>();
  private final CompletableFuture<Boolean> mayPrompt = new CompletableFuture<>();

  @Test
  void aLoginMayPromptForAUserWhoWaits() {
    Link link = refusing(mayPrompt::complete);

    assertThatThrownBy(link::connect).isInstanceOf(ConnectionException.class);
    assertThat(mayPrompt).isCompletedWithValue(true);
  }

  @Test
  void aLoginMayNotPromptInTheBackground() {
    Link link = refusing(mayPrompt::complete);

    assertThatThrownBy(Threads.run(link::connect)::join)
        .hasCauseInstanceOf(ConnectionException.class);
    assertThat(mayPrompt).isCompletedWithValue(false);
  }

  /** The link to a compute node connects through the link to the login node in this way. */
  @Test
  void aLoginThatOutlivesItsCallerMayNotPrompt() {
    Link login = refusing(mayPrompt::complete);
    Thread caller = Thread.currentThread();
    Link node =
        refusing(
            unused -> {
              caller.interrupt();
              gate.join();
              login.connect();
            });
    assertThatThrownBy(node::connect).isInstanceOf(AbortedException.class);
    assertThat(Thread.interrupted()).isTrue();

    gate.complete(true);

    assertThat(mayPrompt.join()).isFalse();
  }

  @Test
  void aContinuationOnBerthsThreadDoesNotInheritThePermit() {
    try (PromptPermit permit = new PromptPermit()) {
      CompletableFuture<Void> unused =
          Threads.onBehalf(permit, gate::join)
              .thenRun(() -> mayPrompt.complete(!Threads.inBackground()));
      gate.complete(true);

      assertThat(mayPrompt.join()).isFalse();
    }
  }

  private static Link refusing(Consumer<Boolean> onLogin) {
    Transport transport =
        new Transport() {
          @Override
          public Connection connect(boolean mayPrompt) {
            onLogin.accept(mayPrompt);
            throw ConnectionException.of(Kind.AUTHENTICATION, "Refused.", null);
          }

          @Override
          public String terminalCommand(String command) {
            return command;
          }
        };
    return new Link("here", transport, false, "", Duration.ZERO);
  }
}
