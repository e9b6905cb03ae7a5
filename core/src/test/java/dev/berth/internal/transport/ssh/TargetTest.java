package dev.berth.internal.transport.ssh;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class TargetTest {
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
    assertEquals(new Target(alias, user, port, null, null, null), Target.parse(text));
  }

  @ParameterizedTest
  @ValueSource(
      strings = {"", "-v", "-l@host", "a b", "a;b", "$(x)", "me@", "host:0", "host:70000", "[-v]"})
  void refusesWhatIsNoDestination(String text) {
    assertThrows(IllegalArgumentException.class, () -> Target.parse(text));
  }

  @Test
  void writesALineForEachKindOfTerminal() {
    Target target = Target.parse("me@lab:2222");
    assertEquals(
        "ssh -t -l me -p 2222 lab \"bash -lc 'srun --pty bash'\"",
        TerminalCommand.of(target, "srun --pty bash", false));
    assertEquals(
        "ssh -t -l me -p 2222 lab \"bash -lc 'echo \\\"a\\\"'\"",
        TerminalCommand.of(target, "echo \"a\"", true));
  }
}
