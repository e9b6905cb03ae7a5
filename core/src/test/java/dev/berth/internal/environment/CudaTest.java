package dev.berth.internal.environment;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.berth.Command;
import dev.berth.Profile;
import dev.berth.env.Conda;
import dev.berth.env.Venv;
import dev.berth.internal.util.Reporter;
import dev.berth.spi.Recipe;
import dev.berth.spi.Reply;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class CudaTest {
  @TempDir Path folder;

  @Test
  void aMachineWithNoSchedulerGetsCudaOnlyOnRequest() throws IOException {
    Recipe plain = conda(Profile.local());
    assertEquals("", plain.settings().get("default_cuda"));
    assertEquals(Map.of(), plain.inputs());
    assertEquals(
        Map.of("cuda", "13.0"), conda(Profile.local().with("conda.cuda", "13.0")).inputs());
    String message =
        assertThrows(
                IllegalArgumentException.class, () -> Profile.local().with("conda.cuda", "cu129"))
            .getMessage();
    assertTrue(message.contains("such as 12.9"), message);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      textBlock =
          """
          1 | cuda: Optional[str] = None                            | false | inner
          1 | cuda = None                                           | false | inner
          0 | cuda = None                                           | false |
          1 | cuda: Optional[str] = '12.9'                          | true  |
          1 | cuda: Optional[str] = None;hip: Optional[str] = '6.4' | true  |
          1 |                                                       | true  | outer
          1 |                                                       | false |
          """)
  void aJobWithGpusIsToldOfTheCpuOnlyTorchThatItWouldImport(
      String gpus, String innerTorch, boolean seesOuter, String blamed) throws Exception {
    Venv outer = venv("outer", "cuda = None", false);
    Command command =
        Command.of("echo", "ran").in(outer.then(venv("inner", innerTorch, seesOuter)));
    try (LocalShell shell = new LocalShell(folder, Profile.local())) {
      new Environments(() -> shell.host, new Reporter(told -> {}))
          .stage(command.environment().orElseThrow());
      Reply reply = shell.run(shell.write(command), Map.of("BERTH_GPUS", gpus));
      assertEquals("ran\n", reply.stdout(), reply.stderr());
      assertEquals(
          blamed == null ? "" : blamed,
          reply.stderr().replaceAll("berth: .*/(\\w+)/lib/.* for CPUs only.*\n", "$1"));
    }
  }

  private Recipe conda(Profile profile) throws IOException {
    try (LocalShell shell = new LocalShell(folder, profile)) {
      return Conda.fromFile(write("environment.yml", "dependencies: [pytorch]"))
          .recipe(shell.host, List.of());
    }
  }

  private Venv venv(String name, String torch, boolean seesOuter) throws IOException {
    write(name + "/bin/activate", "");
    assertTrue(write(name + "/bin/python", "").toFile().setExecutable(true));
    write(name + "/pyvenv.cfg", "include-system-site-packages = " + seesOuter);
    if (torch != null) {
      write(name + "/lib/python3.12/site-packages/torch/version.py", torch.replace(';', '\n'));
    }
    return Venv.existing(folder.resolve(name).toString());
  }

  private Path write(String name, String text) throws IOException {
    Files.createDirectories(folder.resolve(name).getParent());
    return Files.writeString(folder.resolve(name), text + "\n");
  }
}
