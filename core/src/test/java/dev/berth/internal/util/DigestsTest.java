package dev.berth.internal.util;

import static org.assertj.core.api.Assertions.assertThat;

import dev.berth.internal.rundir.RunIds;
import dev.berth.spi.RecipeFiles;
import java.util.Optional;
import org.junit.jupiter.api.Test;

class DigestsTest {
  /**
   * The values are those of sha256sum. Runs, snapshots and built environments are named by them.
   */
  @Test
  void storedNamesStartWithTheSha256OfTheirText() {
    assertThat(Digests.of("abc")).isEqualTo("ba7816bf8f01cfea414140de5dae2223");
    assertThat(RunIds.forKey(Optional.of("abc"))).isEqualTo("key-ba7816bf8f01cfea4141");
    assertThat(RecipeFiles.none().plus("a", "abc").digest()).isEqualTo("5c8f0be747c2e32c");
  }
}
