package dev.berth.internal.environment;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.berth.Command;
import dev.berth.Profile;
import dev.berth.spi.Reply;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class SpacedProgramTest {
  @Test
  void runsIfItExistsAndOtherwisePointsToShell(@TempDir Path folder) throws Exception {
    Path program = Files.writeString(folder.resolve("my tool"), "#!/bin/sh\necho \"$1\"\n");
    Files.setAttribute(program, "unix:mode", 0755);
    try (LocalShell shell = new LocalShell(folder, Profile.local())) {
      assertEquals("a b\n", shell.run(Command.of(program.toString(), "a b")).stdout());
      Reply missing = shell.run(Command.of("python train.py"));
      assertEquals(127, missing.exitCode());
      assertTrue(missing.stderr().contains("Command.shell"), missing.stderr());
    }
  }
}
