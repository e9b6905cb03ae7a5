package dev.berth.internal.transport.ssh;

import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.berth.internal.transport.ssh.config.SshTarget;
import org.junit.jupiter.api.Test;

class TerminalCommandTest {
  @Test
  void writesALineForEachKindOfTerminal() {
    SshTarget target = SshTarget.parse("me@lab:2222");
    assertEquals(
        "ssh -t -l me -p 2222 lab \"bash -lc 'srun --pty bash'\"",
        TerminalCommand.of(target, "srun --pty bash", false));
    assertEquals(
        "ssh -t -l me -p 2222 lab \"bash -lc 'echo \\\"a\\\"'\"",
        TerminalCommand.of(target, "echo \"a\"", true));
  }
}
