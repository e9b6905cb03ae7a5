package dev.berth.internal.gitignore;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class GlobTest {
  @Test
  void manyStarsDoNotTakeForever() {
    assertThat(new Glob("*a".repeat(40) + "b*").matches("a".repeat(250))).isFalse();
  }
}
