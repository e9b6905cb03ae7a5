package dev.berth.internal.transport.ssh.config;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class SshTargetTest {
  @ParameterizedTest
  @CsvSource({
    "narval, narval, ,",
    "me@login.site.test, login.site.test, me,",
    "me@uni.test@login, login, me@uni.test,",
    "AD\\me@login, login, AD\\me,",
    "ssh://me@login:2222/, login, me, 2222",
    "login:2222, login, , 2222",
    "ssh://[::1]:2222, ::1, , 2222",
    "me@fe80::1%eth0, fe80::1%eth0, me,"
  })
  void readsADestination(String text, String alias, String user, Integer port) {
    assertEquals(new SshTarget(alias, user, port, null, null, null), SshTarget.parse(text));
  }

  @ParameterizedTest
  @ValueSource(
      strings = {"", "-v", "-l@host", "a b", "a;b", "$(x)", "me@", "host:0", "host:70000", "[-v]"})
  void refusesWhatIsNoDestination(String text) {
    assertThrows(IllegalArgumentException.class, () -> SshTarget.parse(text));
  }
}
