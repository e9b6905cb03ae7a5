package dev.berth.jvm.internal.wire;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assertions.assertThrows;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.Serializable;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Random;
import java.util.concurrent.ExecutionException;
import org.junit.jupiter.api.Test;

class OutcomeTest {
  private record Link(Link next) implements Serializable {}

  private static final class HoldsALock extends RuntimeException {
    private static final long serialVersionUID = 1;

    @SuppressWarnings("unused")
    private final Object lock = new Object();
  }

  private static byte[] of(Object value) throws Exception {
    ByteArrayOutputStream out = new ByteArrayOutputStream();
    Outcome.writeValue(value, out);
    return out.toByteArray();
  }

  private static Object read(byte[] outcome) throws Exception {
    return Outcome.read(outcome, List.of(), 1 << 20);
  }

  private static Link chain(int depth) {
    return depth == 0 ? null : new Link(chain(depth - 1));
  }

  @Test
  void theStoredFormatStays() throws Exception {
    assertThat(read(HexFormat.of().parseHex("56aced00057400026f6b"))).isEqualTo("ok");
    assertThat(read(of(null))).isNull();
  }

  @Test
  void theDeepestResultIsReadAndOneDeeperIsRefused() throws Exception {
    assertThat(read(of(chain(Outcome.DEEPEST - 1)))).isInstanceOf(Link.class);
    assertThatThrownBy(() -> read(of(chain(Outcome.DEEPEST + 1)))).hasMessageContaining("deep");
  }

  @Test
  void anArrayThatClaimsToBeHugeIsNotAllocated() throws Exception {
    byte[] outcome = of(new long[0]);
    ByteBuffer.wrap(outcome).putInt(outcome.length - Integer.BYTES, Integer.MAX_VALUE - 8);

    assertThatThrownBy(() -> read(outcome)).hasMessageContaining("java.maxResult");
  }

  @Test
  void anExceptionThatCannotBeSerializedComesAsTextWithItsCausesAndTrace() {
    Throwable thrown = new HoldsALock().initCause(new IOException("disk full"));

    Throwable got =
        assertThrows(ExecutionException.class, () -> read(Outcome.ofFailure(thrown))).getCause();

    assertThat(got)
        .hasMessageContaining("HoldsALock")
        .hasRootCauseMessage("java.io.IOException: disk full");
    assertThat(got.getStackTrace()).isEqualTo(thrown.getStackTrace());
  }

  @Test
  void aResultThatIsCutShortIsAnErrorAndNeverAValue() throws Exception {
    byte[] whole = of(List.of("loss", 0.25, new int[20]));
    for (int length : new Random(1).ints(100, 0, whole.length).toArray()) {
      assertThrows(IOException.class, () -> read(Arrays.copyOf(whole, length)));
    }
  }
}
