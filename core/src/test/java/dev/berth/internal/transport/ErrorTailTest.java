package dev.berth.internal.transport;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.ByteArrayInputStream;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

class ErrorTailTest {
  @Test
  void keepsCharactersWholeThatArriveByteByByte() {
    assertThat(tailOf("quota dépassé: 5 € 😀")).isEqualTo("quota dépassé: 5 € 😀");
  }

  @Test
  void cutsALongTextBetweenTwoCharacters() {
    assertThat(tailOf("😀".repeat(3000) + "!")).isEqualTo("😀".repeat(2047) + "!");
  }

  private static String tailOf(String text) {
    CompletableFuture<Boolean> drained = new CompletableFuture<>();
    ErrorTail tail =
        new ErrorTail(
            new ByteArrayInputStream(text.getBytes(UTF_8)) {
              @Override
              public synchronized int read(byte[] bytes, int offset, int length) {
                return super.read(bytes, offset, Math.min(1, length));
              }

              @Override
              public void close() {
                drained.complete(true);
              }
            });
    drained.join();
    return tail.text();
  }
}
