package dev.berth.internal.text;

import static org.assertj.core.api.Assertions.assertThat;

import dev.berth.env.Venv;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class WordsTest {
  @ParameterizedTest
  @ValueSource(
      strings = {
        "me@corp.example:pa/ss",
        "token",
        "me:hush",
        "token:",
        ":token",
        "me@lab.org:hush",
        "me:a@b",
        "me:a/b"
      })
  void aPasswordOrTokenInAUrlIsHidden(String secret) {
    assertThat(Words.withoutUrlSecrets("-i https://" + secret + "@example.org/simple a@b"))
        .isEqualTo("-i https://(secret)@example.org/simple a@b");
  }

  @Test
  void aTokenInAUrlsQueryIsHidden() {
    assertThat(Words.withoutUrlSecrets("U=https://example.org/?a=1&token=hush b?token=c"))
        .isEqualTo("U=https://example.org/?a=1&token=(secret) b?token=c");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "git+https://example.org/a.git@v1",
        "https://example.org:8443/a.git@v1",
        "https://[::1]/a.git@v1",
        "docker://ubuntu@sha256:0123abcd",
        "me@example.org"
      })
  void anAtSignWithNoSecretBeforeItIsShown(String text) {
    assertThat(Words.withoutUrlSecrets(text)).isEqualTo(text);
  }

  @Test
  void aVenvHidesTheUserOfAnSshUrl() {
    assertThat(Venv.of("git+ssh://git@example.org/a.git@v1"))
        .hasToString("venv of git+ssh://(secret)@example.org/a.git@v1");
  }
}
